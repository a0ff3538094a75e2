#include "cli/output.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>

#include "core/descriptor.hpp"
#include "core/text.hpp"
#include "core/time.hpp"
#include "hearsay/error.hpp"

namespace hearsay::cli {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";

std::size_t width_of(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80; });
}

}  // namespace

std::string plain(const Json& value) {
  if (value.is_null()) return "-";
  if (value.is_string()) return printable(value.get<std::string>());
  if (value.is_number_float()) return fmt::format("{:.6g}", value.get<double>());
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (!value.is_structured()) return dump(value);
  std::vector<std::string> parts;
  for (const auto& member : value.items()) {
    parts.push_back((value.is_object() ? printable(member.key()) + "=" : "") + plain(member.value()));
  }
  return join(parts);
}

std::string plain(const Json& object, const std::string& key) {
  return object.contains(key) ? plain(object[key]) : "";
}

std::string format_bytes(double bytes) {
  if (bytes < 1e3) return fmt::format("{:.0f} B", bytes);
  if (bytes < 1e6) return fmt::format("{:.1f} kB", bytes / 1e3);
  return bytes < 1e9 ? fmt::format("{:.1f} MB", bytes / 1e6) : fmt::format("{:.1f} GB", bytes / 1e9);
}

void print_table(const Lines& lines, std::string_view indent) {
  const auto is_shown = [](const auto& line) { return line.size() != 2 || !line.back().empty(); };
  std::vector<std::size_t> widths;
  for (const auto& line : lines) {
    widths.resize(std::max(widths.size(), line.size()));
    for (std::size_t i = 0; i < line.size() && is_shown(line); ++i)
      widths[i] = std::max(widths[i], width_of(line[i]));
  }
  for (const auto& line : lines) {
    std::string text(indent);
    for (std::size_t i = 0; i < line.size(); ++i)
      text += line[i] + std::string(widths[i] + 2 - std::min(widths[i], width_of(line[i])), ' ');
    if (is_shown(line)) fmt::print("{}\n", text.substr(0, text.find_last_not_of(' ') + 1));
  }
}

std::string describe_coverage(const Json& coverage) {
  return fmt::format("{} of {}", plain(coverage, "nodes"), count_of(coverage.value("expected", 0U), "node"));
}

std::string describe_spread(const Json& coverage) {
  const bool is_everywhere = coverage.at("reporting") == coverage.at("expected");
  return fmt::format("{} of {}{}", plain(coverage, "reporting"),
                     count_of(coverage.value("expected", 0U), "node"),
                     is_everywhere ? "" : "; the rest will follow when they are in reach");
}

void print_coefficients(const Json& model, std::string_view indent) {
  Lines lines;
  for (const auto& coefficient : model.at("coefficients").items()) {
    lines.push_back(
        {printable(coefficient.key()), fmt::format("{: .10g}", coefficient.value().get<double>()), ""});
    for (const Json& dropped : model.at("dropped")) {
      if (dropped["feature"] == coefficient.key())
        lines.back().back() = "left out: " + plain(dropped, "reason");
    }
  }
  print_table(lines, indent);
}

OutputFile::OutputFile(std::string path, std::string what) : path_(std::move(path)), what_(std::move(what)) {
  if (!path_.empty() && !std::ofstream(path_, std::ios::app)) throw InputError(trouble());
}

void OutputFile::write(const std::string& text) const {
  if (!path_.empty() && !(std::ofstream(path_) << text << std::flush)) throw Failure(trouble());
}

std::string OutputFile::trouble() const {
  return fmt::format("cannot write {} {}: {}", what_, printable(path_), last_system_error());
}

void warn(std::string_view message) { fmt::print(stderr, "hearsay: {}\n", printable(message)); }

Progress::Progress(std::string activity) : activity_(std::move(activity)) {}

Progress::~Progress() {
  if (drawn_) std::ignore = std::fputs(kClearLine, stderr);
}

void Progress::update(std::optional<double> share, const std::string& detail) {
  const auto now = std::chrono::steady_clock::now();
  if (now - drawn_at_ < 250ms || isatty(STDERR_FILENO) == 0) return;
  drawn_at_ = now;
  drawn_ = true;
  fmt::print(stderr, "{}{} {}{}", kClearLine, activity_, share ? fmt::format("{:.0f}% ", *share * 100) : "",
             detail);
}

}  // namespace hearsay::cli
