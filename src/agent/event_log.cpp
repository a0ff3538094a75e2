#include "agent/event_log.hpp"

#include <absl/time/clock.h>
#include <fmt/core.h>

#include <cstdio>

#include "agent/api/views.hpp"

namespace hearsay {

std::string format_time(absl::Time time) {
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%E3SZ", time, absl::UTCTimeZone());
}

std::string describe_event(const Json& event) {
  std::string line = fmt::format("{} {}", event.value("kind", ""), event.value("subject", ""));
  if (event.contains("group")) line += fmt::format(" [{}]", event.value("group", ""));
  line += ": " + event.value("state", "");
  if (event.contains("value")) line += fmt::format(" at {:.4g}", event.value("value", 0.0));
  if (event.contains("detail")) line += fmt::format(" ({})", event.value("detail", ""));
  return printable(line);
}

Json EventLog::Entry::to_json() const {
  constexpr std::array kKinds{"member", "coverage", "rule", "watch", "model", "problem", "problem", "agent"};
  Json json{{"sequence", sequence},
            {"time", format_time(time)},
            {"kind", kKinds.at(static_cast<std::size_t>(event.kind))},
            {"subject", event.subject},
            {"state", event.state}};
  if (event.group) json["group"] = group_name(*event.group);
  if (event.value) json["value"] = *event.value;
  if (!event.detail.empty()) json["detail"] = event.detail;
  return json;
}

void EventLog::record(const Event& event) {
  if (entries_.size() == kKept) entries_.pop_front();
  const Entry& entry = entries_.emplace_back(++last_, absl::Now(), event);
  // A fatal event is the agent's last words, printed as it exits.
  if (event.kind == Event::Kind::kFatal) return;
  const char* level = event.kind == Event::Kind::kProblem ? "warning" : "info";
  std::ignore = std::fputs(
      fmt::format("{} {} {}\n", format_time(entry.time), level, describe_event(entry.to_json())).c_str(),
      stderr);
}

Json EventLog::after(std::uint64_t sequence) const {
  Json events = Json::array();
  for (const Entry& entry : entries_) {
    if (entry.sequence > sequence) events.push_back(entry.to_json());
  }
  return events;
}

void EventLog::wake_waiters() {
  for (const auto& waiter : std::exchange(waiters_, {})) waiter();
}

}  // namespace hearsay
