#include "protocols/env.hpp"

namespace hearsay {

void Timer::at(Time time) {
  unlink();
  if (time == kNever) return;
  due_ = time;
  env_.timers_.insert(*this);
}

void Timer::after(Duration delay) { at(env_.now() + delay); }

void Timer::no_later_than(Time time) {
  if (time < due()) at(time);
}

void Timer::within(Duration delay) { no_later_than(env_.now() + delay); }

void Env::enter(Context& context) {
  context_ = &context;
  now_ = context.now();
}

void Env::run_timers() {
  while (next_timer() <= now_) {
    Timer& timer = *timers_.begin();
    timer.cancel();
    const auto action = timer.action_;
    action();
  }
}

void Env::schedule_wake() {
  // Waking too early is harmless, and cheaper than moving the wake each time a timer is put off.
  if (next_timer() >= scheduled_) return;
  scheduled_ = next_timer();
  context_->schedule(scheduled_);
}

}  // namespace hearsay
