#include "cli/local_fleet.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <fstream>

#include "core/descriptor.hpp"
#include "hearsay/error.hpp"
#include "wire/seal.hpp"

namespace hearsay::cli {
namespace {

[[noreturn]] void become_agent(std::vector<std::string> words, pid_t parent, int output,
                               const std::string& log) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  const bool tied_to_parent = prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent;
  if (tied_to_parent && dup2(output, STDOUT_FILENO) >= 0 &&
      dup2(creat(log.c_str(), 0600), STDERR_FILENO) >= 0) {
    execv(argv.front(), argv.data());
  }
  _exit(1);
}

}  // namespace

LocalFleet::LocalFleet() {
  std::string pattern = std::filesystem::temp_directory_path() / "hearsay-demo-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr)
    throw Failure(fmt::format("cannot create {}: {}", pattern, last_system_error()));
  folder_ = pattern;
  std::ofstream(folder_ / "fleet.key") << wire::Key::generate().to_text();
  permissions(folder_ / "fleet.key", std::filesystem::perms::owner_read);
}

LocalFleet::~LocalFleet() {
  for (const pid_t process : processes_) kill(process, SIGTERM);
  for (const pid_t process : processes_) waitpid(process, nullptr, 0);
  std::error_code ignored;
  remove_all(folder_, ignored);
}

void LocalFleet::add_agent(const std::string& name) {
  std::vector<std::string> words{std::filesystem::read_symlink("/proc/self/exe"),
                                 "agent",
                                 "--json",
                                 "--name=" + name,
                                 "--bind=127.0.0.1:0",
                                 "--http=127.0.0.1:0",
                                 "--state-dir=" + (folder_ / name).string(),
                                 "--key-file=" + (folder_ / "fleet.key").string()};
  if (!seed_.empty()) words.push_back("--join=" + seed_);
  const std::string log = folder_ / (name + ".log");

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Failure("cannot make a pipe: " + last_system_error());
  const Descriptor reader(ends[0]);
  {
    const Descriptor writer(ends[1]);
    const pid_t parent = getpid();
    const pid_t process = fork();
    if (process == 0) become_agent(std::move(words), parent, writer.number(), log);
    if (process < 0) throw Failure("cannot start an agent: " + last_system_error());
    processes_.push_back(process);
  }
  // The agent writes this one short line in one piece.
  std::array<char, 1024> line{};
  if (read(reader.number(), line.data(), line.size() - 1) <= 0) {
    throw Failure(fmt::format("the agent {} did not start: {}", name, trim(read_whole_file(log, "its log"))));
  }
  const Json listening = parse_json(line.data(), "the agent's greeting");
  if (seed_.empty()) seed_ = listening.value("bind", "");
  agents_.emplace_back(parse_host_port(listening.value("http", ""), 0));
}

}  // namespace hearsay::cli
