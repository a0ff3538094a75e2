#pragma once

#include <absl/time/time.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "json/json.hpp"
#include "protocols/context.hpp"

namespace hearsay {

/// RFC 3339, in UTC, to the millisecond.
std::string format_time(absl::Time time);

/// One line for a log or a terminal, from an event as the API gives it.
std::string describe_event(const Json& event);

/// This agent's recent events, numbered from 1 and stamped with the wall clock. They also go to the log.
class EventLog {
 public:
  static constexpr std::size_t kKept = 1000;

  void record(const Event& event);
  [[nodiscard]] Json after(std::uint64_t sequence) const;
  [[nodiscard]] std::uint64_t last() const { return last_; }

  /// Runs the action at the next `wake_waiters`.
  void wait(std::function<void()> action) { waiters_.push_back(std::move(action)); }
  void wake_waiters();

 private:
  struct Entry {
    std::uint64_t sequence = 0;
    absl::Time time;
    Event event;

    [[nodiscard]] Json to_json() const;
  };

  std::deque<Entry> entries_;
  std::uint64_t last_ = 0;
  std::vector<std::function<void()>> waiters_;
};

}  // namespace hearsay
