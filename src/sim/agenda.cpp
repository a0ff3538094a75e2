#include "sim/agenda.hpp"

#include <algorithm>
#include <bit>

namespace hearsay::sim {
namespace {

std::uint64_t tick_of(const Agenda::Entry& entry) {
  return static_cast<std::uint64_t>(entry.time.time_since_epoch().count()) >> 10U;
}

}  // namespace

void Agenda::post(Time time, std::uint32_t host, std::uint32_t task) {
  const Entry entry{time, ++posted_, host, task};
  tick_of(entry) <= tick_ ? latecomers_.push(entry) : file(entry);
}

void Agenda::file(const Entry& entry) {
  const auto level = static_cast<unsigned>(63 - std::countl_zero(tick_of(entry) ^ tick_));
  levels_[level].push_back(entry);
  occupied_ |= 1ULL << level;
}

void Agenda::next_batch() {
  std::vector<Entry>& lowest = levels_[std::countr_zero(occupied_)];
  occupied_ &= occupied_ - 1;
  tick_ = tick_of(std::ranges::min(lowest, {}, &Entry::time));
  for (const Entry& entry : lowest) tick_of(entry) == tick_ ? batch_.push_back(entry) : file(entry);
  lowest.clear();
  // Each level fills in its turn, and together they would hold many times the room that is in use.
  constexpr std::size_t kRoomKept = 1U << 16U;
  if (lowest.capacity() > kRoomKept) lowest.shrink_to_fit();
  std::ranges::sort(batch_, std::greater());
}

bool Agenda::take(Time until, Entry& entry) {
  if (batch_.empty() && latecomers_.empty()) {
    if (occupied_ == 0) return false;
    next_batch();
  }
  const bool is_late = batch_.empty() || (!latecomers_.empty() && batch_.back() > latecomers_.top());
  entry = is_late ? latecomers_.top() : batch_.back();
  if (entry.time > until) return false;
  is_late ? latecomers_.pop() : batch_.pop_back();
  return true;
}

}  // namespace hearsay::sim
