#include <malloc.h>

#include "experiments/lifetimes/churn.hpp"
#include "experiments/topology.hpp"
#include "support/fleet.hpp"

namespace hearsay::sim {
namespace {

using Answer = wire::LifetimesQuery::Answer;
using testing::HasSubstr;

class Lifetimes : public FleetTest {
 protected:
  void start_ring(std::size_t nodes, const NodeConfig& config = {}, double declining = 0) {
    const Json network{{"nodes", nodes}, {"delay_min", "1ms"}, {"delay_max", "40ms"}};
    topology_.emplace(Fields(network, "the network")).build(simulation, config, declining);
  }

  Answer lifetimes(Host host) {
    return await<Answer>(simulation, host, [](Node& node, const Done<Answer>& done) {
      node.members().lifetimes([done](const Answer& answer, const Coverage& /*coverage*/) { done(answer); });
    });
  }

  [[nodiscard]] const Overlay& overlay(Host host) const { return simulation.node(host).fleet().overlay; }

  void churn_for(Duration length, double shape, const NodeConfig& config = {}) {
    const Json settings{{"shape", shape}, {"mean", "600s"}};
    churn_.emplace(Fields(settings, "the churn")).start(simulation, config_ = config, simulation.random());
    simulation.run_for(length);
  }

 private:
  std::optional<Topology> topology_;
  std::optional<Churn> churn_;
  NodeConfig config_;
};

TEST_F(Lifetimes, TheFleetFindsItsTrueLifetimesAndChecksOldFingersLessOften) {
  start_ring(150);
  churn_for(40min, 0.5);
  const Host host = simulation.hosts_up().front();
  const WeibullFit fit = lifetimes(host).summary.fit();
  EXPECT_NEAR(fit.weibull.shape, 0.5, 0.08);
  EXPECT_NEAR(fit.weibull.mean(), 600, 150);

  double finger_ages = 0;
  double neighbour_ages = 0;
  for (const Host each : simulation.hosts_up()) {
    const auto mean_age = [&](std::span<const NodeId> peers) {
      double sum = 0;
      for (const NodeId peer : peers) sum += seconds(overlay(each).peers.age(peer, simulation.now()));
      return sum / std::max(1.0, static_cast<double>(peers.size()));
    };
    finger_ages += mean_age(overlay(each).ring.table().fingers());
    neighbour_ages += mean_age(overlay(each).ring.table().successors());
  }
  EXPECT_GT(finger_ages, 1.3 * neighbour_ages);
  const auto& known = overlay(host).peers.lifetimes;
  EXPECT_GT(Profile().finger_interval(known, 1h), 2 * Profile().finger_interval(known, 1min));
}

TEST_F(Lifetimes, APartitionIsNoDeathOnEitherSideOrAfterwards) {
  form(60);
  simulation.run_for(5min);
  std::set<Host> fifth;
  for (Host host = 1; host < 60; host += 5) fifth.insert(host);
  partition(fifth);
  for (int minute = 0; minute < 10; ++minute) {
    simulation.run_for(1min);
    for (const Host host : {0, 1}) EXPECT_EQ(lifetimes(host).summary.deaths, 0) << minute;
  }
  EXPECT_GT(lifetimes(0).undecided, 5U);
  simulation.network.is_cut = nullptr;
  ASSERT_TRUE(heals_within(5min));
  EXPECT_EQ(lifetimes(0).summary.deaths, 0);
  EXPECT_EQ(lifetimes(0).undecided, 0U);
}

TEST_F(Lifetimes, OneSilentNodeIsADeathUntilItProvesOtherwise) {
  form(8);
  partition({3});
  simulation.run_for(2min);
  EXPECT_EQ(lifetimes(0).summary.deaths, 1);
  EXPECT_EQ(lifetimes(3).summary.deaths, 0);
  simulation.network.is_cut = nullptr;
  ASSERT_TRUE(heals_within(2min));
  EXPECT_EQ(lifetimes(0).summary.deaths, 0);
}

TEST_F(Lifetimes, RestartsCountOnceEachAndSurviveTheirWatchersRestarts) {
  form(5);
  for (Host host = 0; host < 5; ++host) {
    simulation.run_for(10min);
    simulation.crash(host);
    simulation.run_for(host * 30s);
    simulation.start(host);
  }
  simulation.run_for(1min);
  EXPECT_EQ(lifetimes(0).summary.deaths, 5);
}

TEST_F(Lifetimes, OneDeathLeavesTheDefaultIntervalAndSaysWhy) {
  start_ring(80);
  simulation.crash(40);
  simulation.run_for(10min);
  const LifetimeSummary summary = lifetimes(0).summary;
  EXPECT_THAT([&] { std::ignore = summary.fit(); },
              testing::ThrowsMessage<InputError>(HasSubstr("not enough data: 1 death")));
  ASSERT_FALSE(overlay(0).ring.table().fingers().empty());
  for (const NodeId finger : overlay(0).ring.table().fingers())
    EXPECT_EQ(overlay(0).fingers.interval(finger), Profile().finger_refresh);
}

TEST_F(Lifetimes, AClockThatJumpsByCenturiesCostsLittleAndIsFlagged) {
  form(6);
  add_watch(simulation, 0, "busy", {.rule = "count(jobs) > 5", .window = 1min});
  simulation.call(
      2, [](Node& node) { node.intake().ingest("jobs", {.size = 1, .numbers = {{kValueColumn, {1}}}}); });
  simulation.run_for(10min);
  const Usage before = simulation.sent();
  simulation.jump_clock(2, std::chrono::years(300));
  simulation.run_for(10s);
  EXPECT_LT((simulation.sent() - before).datagrams, 400U);
  simulation.crash(4);
  simulation.start(4);
  ASSERT_TRUE(heals_within(10s));

  const Answer answer = lifetimes(0);
  EXPECT_THAT(answer.wrong_clocks.names, testing::ElementsAre("node-2"));
  EXPECT_EQ(seen(4, Event::Kind::kProblem).at(0).state, "wrong_clock");
  // At a shape of about 1, exposure is the time watched.
  EXPECT_LT(answer.summary.exposure.at(7), 6 * 700);
  EXPECT_EQ(show_watch(simulation, 0, "busy").coverage.nodes, 6U);
}

TEST_F(Lifetimes, EveryKindOfUpkeepReplacesADeadFingerThatNobodyUses) {
  for (const char* name : {"adaptive", "fixed", "log-squared"}) {
    Simulation own(3);
    const Json network{{"nodes", 200}, {"delay_min", "1ms"}, {"delay_max", "1ms"}};
    const Topology topology(Fields(network, "the network"));
    topology.build(own, {.profile = {.finger_upkeep = finger_upkeep_named(name)}});
    const RoutingTable& table = own.node(0).fleet().overlay.ring.table();
    const RoutingTable before = table;
    for (const Host host : own.hosts_up()) {
      if (own.node(host).fleet().env.self() == before.fingers().back()) own.crash(host);
    }
    own.run_for(4min);
    EXPECT_THAT(table.all, testing::Not(testing::Contains(before.fingers().back()))) << name;
    EXPECT_EQ(table.all.size(), before.all.size()) << name;
  }
}

TEST_F(Lifetimes, MeteredNodesStayInBudgetAndNoticeACrashWithinThreeMinutes) {
  start_ring(200, {.profile = profile_named("metered")}, 0.25);
  simulation.run_for(3h);
  const Usage before = simulation.sent();
  simulation.run_for(3h);
  EXPECT_LT(2 * (simulation.sent() - before).bytes * (Traffic::kMonth / 3h) / 200, 43'000'000U);

  std::size_t relayed = 0;
  for (const Host host : simulation.hosts_up())
    relayed += simulation.config(host).declines_children ? overlay(host).tree.children().size() : 0;
  EXPECT_LE(relayed, 2U) << "only the very top of the ring may have no choice";

  for (const Host victim : {0, 1, 100}) {
    events.clear();
    simulation.crash(victim);
    const auto noticed = [this] {
      return std::ranges::count(events, "failed", [](const auto& e) { return e.second.state; }) > 0;
    };
    EXPECT_TRUE(simulation.run_until(noticed, 3min));
    ASSERT_TRUE(heals_within(30min));
  }
}

TEST_F(Lifetimes, AFleetWhereAllDeclineChildrenIsStillOneTree) {
  form(50, {.declines_children = true});
  EXPECT_EQ(members(7).coverage.nodes, 50U);
}

TEST_F(Lifetimes, ANodeOfFiveThousandTakesUnder15KiB) {
  const std::size_t before = mallinfo2().uordblks;
  Simulation own(1);
  own.keeps_disks = false;
  const Json network{{"nodes", 5000}};
  const Topology topology(Fields(network, "the network"));
  topology.build(own, {.profile = with_slow_upkeep(topology.suit({}))});
  EXPECT_LT((mallinfo2().uordblks - before) / 5000, 15 * limits::kKiB);
}

}  // namespace
}  // namespace hearsay::sim
