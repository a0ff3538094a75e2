#include <gtest/gtest.h>

#include <deque>
#include <map>

#include "protocols/env.hpp"
#include "sim/agenda.hpp"

namespace hearsay {
namespace {

class Clock final : public Context {
 public:
  Time now() override { return time; }
  Random& random() override { return stream; }
  void send(const Address& /*to*/, std::string /*datagram*/) override {}
  void schedule(Time /*time*/) override {}
  void notify(const Event& /*event*/) override {}

  Time time;
  Random stream{1};
};

// std::multimap keeps equal keys in the order given, which is the promise of both.
TEST(Agenda, KeepsTheOrderOfAMultimap) {
  sim::Agenda agenda;
  std::multimap<Time, std::uint32_t> oracle;
  Random random(1);
  Time now;
  for (std::uint32_t task = 0; task < 100'000; ++task) {
    const Time due = now + Duration(random.below(1ULL << random.below(32)));
    agenda.post(due, 0, task);
    oracle.emplace(due, task);
    if (random.chance(0.9)) continue;
    now += Duration(random.below(1ULL << random.below(24)));
    for (sim::Agenda::Entry entry; agenda.take(now, entry); oracle.erase(oracle.begin()))
      ASSERT_EQ(entry.task, oracle.begin()->second);
    ASSERT_TRUE(oracle.empty() || oracle.begin()->first > now);
  }
}

TEST(Timers, FireInTheOrderOfAMultimapHoweverTheyAreMoved) {
  Clock clock;
  Env env(NodeId{1}, {}, clock);
  std::vector<std::size_t> fired;
  std::deque<Timer> timers;
  for (std::size_t i = 0; i < 50; ++i) timers.emplace_back(env, [&fired, i] { fired.push_back(i); });
  std::multimap<Time, std::size_t> oracle;
  for (int step = 0; step < 20'000; ++step) {
    const std::size_t chosen = clock.stream.below(timers.size());
    const Time due = clock.stream.chance(0.2) ? kNever : clock.time + Duration(clock.stream.below(40));
    std::erase_if(oracle, [&](const auto& entry) { return entry.second == chosen; });
    oracle.emplace(due, chosen);
    timers[chosen].at(due);
    clock.time += Duration(clock.stream.below(2));
    env.enter(clock);
    env.run_timers();
    std::vector<std::size_t> expected;
    for (; !oracle.empty() && oracle.begin()->first <= clock.time; oracle.erase(oracle.begin()))
      expected.push_back(oracle.begin()->second);
    ASSERT_EQ(std::exchange(fired, {}), expected);
  }
}

}  // namespace
}  // namespace hearsay
