#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/id.hpp"
#include "core/prefetch.hpp"
#include "protocols/context.hpp"
#include "protocols/profile.hpp"
#include "protocols/signal.hpp"

namespace hearsay {

/// A base for objects that hand out pointers to themselves.
struct Pinned {
  Pinned() = default;
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;

 protected:
  ~Pinned() = default;
};

/// Wraps callbacks so that they do nothing once the owner of this object is gone.
class Lifeline {
 public:
  template <class Callback>
  [[nodiscard]] auto guard(Callback callback) const {
    return [alive = std::weak_ptr(token_), callback = std::move(callback)](auto&&... arguments) {
      if (!alive.expired()) callback(std::forward<decltype(arguments)>(arguments)...);
    };
  }

 private:
  std::shared_ptr<bool> token_ = std::make_shared<bool>();
};

class Env;

/// Runs an action once at a set time. Destroying it cancels it, and the action itself may do that.
class Timer {
 public:
  /// The action may capture two pointers, or as much.
  template <class Lambda>
  Timer(Env& env, const Lambda& action) : env_(env), action_(action) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  /// A time that has passed means the end of the current call. kNever cancels.
  void at(Time time);
  void after(Duration delay);
  void no_later_than(Time time);
  void within(Duration delay);
  void cancel();

  [[nodiscard]] Time due() const;

 private:
  friend class Env;
  static constexpr std::size_t kUnset = ~std::size_t{0};

  Env& env_;
  SmallFunction<2> action_;
  std::size_t place_ = kUnset;  // In the heap.
};

/// What the protocols of one node share: its id, its profile, its timers, and the context of the current
/// call.
class Env : Pinned {
 public:
  Env(NodeId self, const Profile& profile, Context& context)
      : self_(self), context_(&context), now_(context.now()), started_(now_), profile_(profile) {}

  void enter(Context& context);
  void run_timers();
  /// Asks to be woken for the next timer, unless that has been asked already.
  void schedule_wake();
  void forget_wake() { scheduled_ = kNever; }
  [[nodiscard]] Time next_timer() const { return next_timer_; }

  void prefetch_timers() const {
    prefetch(std::span(timers_).first(std::min<std::size_t>(16, timers_.size())));
  }
  void prefetch_first_timer() const {
    if (!timers_.empty()) prefetch(timers_.front().timer, sizeof(Timer));
  }

  [[nodiscard]] NodeId self() const { return self_; }
  [[nodiscard]] const Profile& profile() const { return profile_; }
  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] Time started() const { return started_; }
  [[nodiscard]] Duration uptime() const { return now_ - started_; }
  Random& random() { return context_->random(); }
  void send(const Address& to, std::string datagram) { context_->send(to, std::move(datagram)); }
  void notify(const Event& event) { context_->notify(event); }

 private:
  friend class Timer;

  struct Alarm {
    Time due;
    std::uint64_t order = 0;
    Timer* timer = nullptr;

    bool operator<(const Alarm& other) const {
      return std::tie(due, order) < std::tie(other.due, other.order);
    }
  };

  /// Fills the hole at `place` with the alarm, moving others as the heap needs.
  void sift(std::size_t place, Alarm alarm);

  NodeId self_;
  Context* context_;
  Time now_;
  Time next_timer_ = kNever;
  Time scheduled_ = kNever;
  std::vector<Alarm> timers_;  // A binary heap.
  std::uint64_t timers_set_ = 0;
  Time started_;
  Profile profile_;
};

}  // namespace hearsay
