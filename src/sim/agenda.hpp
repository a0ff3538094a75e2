#pragma once

#include <array>
#include <cstdint>
#include <queue>
#include <tuple>
#include <vector>

#include "core/time.hpp"

namespace hearsay::sim {

/// What is due, in order of time and then of posting.
///
/// A binary heap of millions misses the cache at every level. This is a radix heap over milliseconds, which
/// only ever reads and writes in sequence, and sorts one millisecond at a time.
class Agenda {
 public:
  struct Entry {
    Time time;
    std::uint64_t order = 0;
    std::uint32_t host = 0;
    std::uint32_t task = 0;

    bool operator>(const Entry& other) const {
      return std::tie(time, order) > std::tie(other.time, other.order);
    }
  };

  /// The time may not be before that of the last entry taken.
  void post(Time time, std::uint32_t host, std::uint32_t task);
  /// False if nothing is due by then.
  bool take(Time until, Entry& entry);
  /// An entry about so many places on, if there is one in this millisecond.
  [[nodiscard]] const Entry* ahead(std::size_t places) const {
    return places < batch_.size() ? &batch_[batch_.size() - 1 - places] : nullptr;
  }

 private:
  void file(const Entry& entry);
  void next_batch();

  std::uint64_t posted_ = 0;
  std::uint64_t tick_ = 0;
  std::vector<Entry> batch_;  // Latest first.
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>>
      latecomers_;                             // Posted into the batch's time.
  std::array<std::vector<Entry>, 64> levels_;  // By the highest bit in which their tick differs from `tick_`.
  std::uint64_t occupied_ = 0;
};

}  // namespace hearsay::sim
