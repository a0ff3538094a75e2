#include "protocols/env.hpp"

#include <utility>

namespace hearsay {

void Timer::at(Time time) {
  if (time == kNever) {
    cancel();
    return;
  }
  auto& heap = env_.timers_;
  if (place_ == kUnset) {
    if (heap.size() == heap.capacity()) heap.reserve(heap.size() + 4 + (heap.size() / 8));
    place_ = heap.size();
    heap.emplace_back();
  }
  env_.sift(place_, {time, ++env_.timers_set_, this});
}

void Timer::cancel() {
  if (place_ == kUnset) return;
  const std::size_t hole = std::exchange(place_, kUnset);
  const Env::Alarm last = env_.timers_.back();
  env_.timers_.pop_back();
  if (hole < env_.timers_.size()) env_.sift(hole, last);
  if (env_.timers_.empty()) env_.next_timer_ = kNever;
}

Time Timer::due() const { return place_ == kUnset ? kNever : env_.timers_[place_].due; }

void Timer::after(Duration delay) { at(env_.now() + delay); }

void Timer::no_later_than(Time time) {
  if (time < due()) at(time);
}

void Timer::within(Duration delay) { no_later_than(env_.now() + delay); }

void Env::enter(Context& context) {
  context_ = &context;
  now_ = context.now();
}

void Env::sift(std::size_t place, Alarm alarm) {
  const auto fill_from = [&](std::size_t other) {
    timers_[place] = timers_[other];
    timers_[place].timer->place_ = place;
    place = other;
  };
  while (place > 0 && alarm < timers_[(place - 1) / 2]) fill_from((place - 1) / 2);
  for (std::size_t child = (2 * place) + 1; child < timers_.size(); child = (2 * place) + 1) {
    if (child + 1 < timers_.size() && timers_[child + 1] < timers_[child]) ++child;
    if (alarm < timers_[child]) break;
    fill_from(child);
  }
  timers_[place] = alarm;
  alarm.timer->place_ = place;
  next_timer_ = timers_.front().due;
}

void Env::run_timers() {
  while (next_timer_ <= now_) {
    Timer& timer = *timers_.front().timer;
    timer.cancel();
    timer.action_();
  }
}

void Env::schedule_wake() {
  // Waking too early is harmless, and cheaper than moving the wake each time a timer is put off.
  if (next_timer_ >= scheduled_) return;
  scheduled_ = next_timer_;
  context_->schedule(scheduled_);
}

}  // namespace hearsay
