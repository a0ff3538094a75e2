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

void EventLog::record(const Event& event) {
  constexpr std::array kKinds{"member", "coverage", "rule", "watch", "model", "problem", "problem", "agent"};
  Json json{{"sequence", ++last_},
            {"time", format_time(absl::Now())},
            {"kind", kKinds.at(static_cast<std::size_t>(event.kind))},
            {"subject", event.subject},
            {"state", event.state}};
  if (event.group) json["group"] = group_name(*event.group);
  if (event.value) json["value"] = *event.value;
  if (!event.detail.empty()) json["detail"] = event.detail;
  // A fatal event is the agent's last words, printed as it exits.
  if (event.kind != Event::Kind::kFatal) {
    const char* level = event.kind == Event::Kind::kProblem ? "warning" : "info";
    std::ignore = std::fputs(
        fmt::format("{} {} {}\n", json.value("time", ""), level, describe_event(json)).c_str(), stderr);
  }
  if (events_.size() == kKept) events_.pop_front();
  events_.push_back(std::move(json));
}

Json EventLog::after(std::uint64_t sequence) const {
  const std::uint64_t count = std::min<std::uint64_t>(events_.size(), last_ - std::min(last_, sequence));
  return Json::array_t(events_.end() - static_cast<std::ptrdiff_t>(count), events_.end());
}

void EventLog::wake_waiters() {
  for (const auto& waiter : std::exchange(waiters_, {})) waiter();
}

}  // namespace hearsay
