#include "agent/state_dir.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include "core/text.hpp"
#include "hearsay/error.hpp"
#include "table/input.hpp"

namespace hearsay {
namespace {

constexpr std::string_view kMagic = "hearsay state ";
constexpr std::size_t kLargest = 1024 * limits::kMiB;

// The file's first line. The rest is an encoded struct.
std::string heading_for(std::string_view body) {
  return fmt::format("{}{} {:016x}\n", kMagic, StateDir::kFormatVersion, bits(hash_of(body)));
}

int open_folder(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::create_directories(path, error))
    permissions(path, std::filesystem::perms::owner_all, error);
  const int folder = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder >= 0) return folder;
  throw Failure(fmt::format("cannot use {} as the state folder: {}; choose another with --state-dir",
                            printable(path.string()), error ? error.message() : last_system_error()));
}

}  // namespace

StateDir::StateDir(const std::filesystem::path& path) : path_(path), folder_(open_folder(path)) {
  if (flock(folder_.number(), LOCK_EX | LOCK_NB) != 0) {
    throw Failure(fmt::format("another agent is using the state folder {}; give each its own --state-dir",
                              printable(path.string())));
  }
}

std::optional<std::string> StateDir::read(const std::string& name) const {
  const std::filesystem::path file = path_ / name;
  std::error_code error;
  if (!exists(file, error) && !error) return "";
  const std::string text = read_whole_file(file, "the state file", kLargest);
  std::string body = text.substr(text.find('\n') + 1);
  if (text.starts_with(heading_for(body))) return body;
  const std::size_t version_end = text.find(' ', kMagic.size());
  if (text.starts_with(kMagic) &&
      parse_number(text.substr(kMagic.size(), version_end - kMagic.size())) > kFormatVersion) {
    throw Failure(
        fmt::format("{} was written by a later version of hearsay; run that version, or a later one",
                    printable(file.string())));
  }
  return std::nullopt;
}

void StateDir::report_damage(const std::string& name, std::string_view without_it) const {
  throw Failure(fmt::format(
      "the state file {} is damaged, and has been left as it is. Restore it from a backup, or move "
      "it away: {}",
      printable((path_ / name).string()), without_it));
}

void StateDir::write(const std::string& name, const std::string& body) const {
  const std::string text = heading_for(body) + body;
  const std::string target = path_ / name;
  const std::string draft = target + ".new";
  const auto check = [&](bool succeeded) {
    if (!succeeded) throw Failure(fmt::format("cannot write {}: {}", printable(draft), last_system_error()));
  };
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  check(file.is_open());
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t written = ::write(file.number(), rest.data(), rest.size());
    check(written > 0);
    rest.remove_prefix(written);
  }
  check(fsync(file.number()) == 0 && rename(draft.c_str(), target.c_str()) == 0 &&
        fsync(folder_.number()) == 0);
}

}  // namespace hearsay
