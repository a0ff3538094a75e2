#pragma once

#include <boost/intrusive/set.hpp>
#include <functional>
#include <memory>
#include <vector>

#include "core/id.hpp"
#include "protocols/context.hpp"
#include "protocols/profile.hpp"

namespace hearsay {

/// A base for objects that hand out pointers to themselves.
struct Pinned {
  Pinned() = default;
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;

 protected:
  ~Pinned() = default;
};

/// How a protocol tells those built on it. Listeners live as long as the node, and run in the order given.
template <class... Arguments>
class Signal {
 public:
  void listen(std::function<void(Arguments...)> listener) { listeners_.push_back(std::move(listener)); }

  void operator()(Arguments... arguments) const {
    for (const auto& listener : listeners_) listener(arguments...);
  }

 private:
  std::vector<std::function<void(Arguments...)>> listeners_;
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
class Timer
    : public boost::intrusive::set_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
 public:
  Timer(Env& env, std::function<void()> action) : env_(env), action_(std::move(action)) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() = default;

  /// A time that has passed means the end of the current call. kNever cancels.
  void at(Time time);
  void after(Duration delay);
  void no_later_than(Time time);
  void within(Duration delay);
  void cancel() { unlink(); }

  [[nodiscard]] Time due() const { return is_linked() ? due_ : kNever; }
  bool operator<(const Timer& other) const { return due_ < other.due_; }

 private:
  friend class Env;

  Env& env_;
  std::function<void()> action_;
  Time due_;
};

/// What the protocols of one node share: its id, its profile, its timers, and the context of the current
/// call.
class Env : Pinned {
 public:
  Env(NodeId self, const Profile& profile, Context& context)
      : self_(self), profile_(profile), context_(&context), now_(context.now()), started_(now_) {}

  void enter(Context& context);
  void run_timers();
  /// Asks to be woken for the next timer, unless that has been asked already.
  void schedule_wake();
  void forget_wake() { scheduled_ = kNever; }
  [[nodiscard]] Time next_timer() const { return timers_.empty() ? kNever : timers_.begin()->due_; }

  [[nodiscard]] NodeId self() const { return self_; }
  [[nodiscard]] const Profile& profile() const { return profile_; }
  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] Time started() const { return started_; }
  Random& random() { return context_->random(); }
  void send(const Address& to, std::string datagram) { context_->send(to, std::move(datagram)); }
  void notify(const Event& event) { context_->notify(event); }

 private:
  friend class Timer;

  NodeId self_;
  Profile profile_;
  Context* context_;
  Time now_;
  Time started_;
  Time scheduled_ = kNever;
  boost::intrusive::multiset<Timer, boost::intrusive::constant_time_size<false>> timers_;
};

}  // namespace hearsay
