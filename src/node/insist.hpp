#pragma once

#include <functional>
#include <list>

#include "protocols/fleet.hpp"

namespace hearsay {

/// Collects on behalf of a person, who would rather wait a little than get part of the fleet: asks again, for
/// a few seconds at most, while the tree is mending or the answer falls short.
class Insistent : Pinned {
 public:
  explicit Insistent(Fleet& fleet) : fleet_(fleet) {}

  /// `make_query` is called for each try.
  template <class MakeQuery, class Suffices, class Finish>
  void ask(const MakeQuery& make_query, const Suffices& suffices, const Finish& finish) {
    attempt(make_query, suffices, finish, fleet_.env.now() + fleet_.env.profile().collect_limit);
  }

  /// Counts the nodes that hold a registry entry as it is here now. Gives nothing if another edit wins
  /// meanwhile.
  void await_spread(const std::string& key, std::function<void(const std::optional<Coverage>&)> done) {
    const wire::Stamp stamp = fleet_.registry.stamp_of(key);
    ask([query = wire::CountQuery{key, stamp.major}] { return wire::CountQuery(query); },
        [](const auto& result) { return result.answer.holders == result.nodes; },
        [=, this, done = std::move(done)](const auto& result) {
          const bool stands = fleet_.registry.stamp_of(key).generation() == stamp.generation();
          done(stands ? std::optional(fleet_.census.coverage_of(result, result.answer.holders))
                      : std::nullopt);
        });
  }

  void after(Duration delay, std::function<void()> action) {
    Wait& wait = waiting_.emplace_back(*this, std::move(action));
    wait.place = std::prev(waiting_.end());
    wait.timer.after(delay);
  }

 private:
  struct Wait {
    Wait(Insistent& owner, std::function<void()> then)
        : action(std::move(then)), timer(owner.fleet_.env, [&owner, this] {
            const auto due = std::move(action);
            owner.waiting_.erase(place);
            due();
          }) {}

    std::function<void()> action;
    std::list<Wait>::iterator place;
    Timer timer;
  };

  template <class MakeQuery, class Suffices, class Finish>
  void attempt(const MakeQuery& make_query, const Suffices& suffices, const Finish& finish, Time deadline) {
    fleet_.collect.ask(make_query(), wire::Purpose::kQuery, [=, this](const auto& result) {
      if ((fleet_.census.reached_all(result) && suffices(result)) || fleet_.env.now() >= deadline ||
          !fleet_.overlay.seeds.joined()) {
        finish(result);
      } else {
        after(fleet_.env.profile().settle / 2,
              [=, this] { attempt(make_query, suffices, finish, deadline); });
      }
    });
  }

  Fleet& fleet_;
  std::list<Wait> waiting_;
};

}  // namespace hearsay
