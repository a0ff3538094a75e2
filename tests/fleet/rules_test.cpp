#include <fmt/core.h>

#include "support/fleet.hpp"

namespace hearsay::sim {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class EveryAlgorithm : public FleetTest, public testing::WithParamInterface<Algorithm> {
 protected:
  void watch(const std::string& name, const std::string& rule, const std::string& by = "",
             Duration window = 1h) {
    add_watch(simulation, 0, name,
              {.rule = rule, .window = window, .by = by, .algorithm = GetParam(), .tangents = {.count = 6}});
  }

  void feed(Host host, const std::string& stream, const std::vector<double>& values,
            const std::string& zone = "") {
    central.feed(host, stream,
                 {.size = values.size(),
                  .numbers = {{"value", values}},
                  .labels = {{"zone", std::vector(values.size(), zone)}}});
  }

  WatchReport settled(const std::string& name) {
    simulation.run_for(10s);
    EXPECT_EQ(check_states(simulation, central), std::nullopt);
    return show_watch(simulation, 1, name);
  }

  State state(const std::string& name) { return settled(name).summary.status.state; }
};

TEST_P(EveryAlgorithm, EachStatisticHasItsTextbookValue) {
  form(3);
  const std::vector<std::pair<std::string, double>> cases{{"mean(s)", 5},
                                                          {"stddev(s)", 2},
                                                          {"sum(s)", 40},
                                                          {"count(s)", 8},
                                                          {"p50(s)", 4},
                                                          {"p100(s)", 9},
                                                          {"ratio(s{zone=a}, s)", 0.25},
                                                          {"mean(s{zone!=a})", 6},
                                                          {"sum(s{node=node-2})", 16}};
  for (const auto& [rule, value] : cases) watch(rule, rule + " > 4.5");
  feed(0, "s", {2, 4, 4}, "a");
  feed(1, "s", {4, 5, 5}, "b");
  feed(2, "s", {7, 9}, "b");
  for (const auto& [rule, value] : cases) {
    const WatchReport report = settled(rule);
    EXPECT_NEAR(report.overall.judgement.value.value(), value, rule.starts_with('p') ? value / 100 : 1e-12)
        << rule;
    EXPECT_EQ(report.summary.status.state, value > 4.5 ? State::kFiring : State::kOk) << rule;
  }
}

TEST_P(EveryAlgorithm, PercentilesAreExactAtTheBoundary) {
  form(4);
  for (const char* rule :
       {"p7(s) > 7", "p7(s) > 6.9999", "p7(s) < 7", "p7(s) < 7.0001", "p99.9(s) > 99.9999"})
    watch(rule, rule);
  for (int value = 1; value <= 100; ++value) feed(value % 4, "s", {static_cast<double>(value)});
  EXPECT_EQ(state("p7(s) > 7"), State::kOk);
  EXPECT_EQ(state("p7(s) > 6.9999"), State::kFiring);
  EXPECT_EQ(state("p7(s) < 7"), State::kOk);
  EXPECT_EQ(state("p7(s) < 7.0001"), State::kFiring);
  EXPECT_EQ(state("p99.9(s) > 99.9999"), State::kFiring);
}

TEST_P(EveryAlgorithm, EmptyIsUnknownInTheFirstWindowAndThenZero) {
  form(3);
  watch("errors", "sum(errors) > 0", "", 1min);
  watch("silence", "count(beats) < 1", "", 1min);
  watch("share", "ratio(errors, requests) > 0.01", "", 1min);
  feed(1, "requests", {100});
  for (const char* name : {"errors", "silence", "share"}) EXPECT_EQ(state(name), State::kUnknown) << name;
  feed(1, "requests", {100});
  simulation.run_for(35s);
  feed(1, "requests", {100});
  simulation.run_for(20s);
  EXPECT_EQ(state("errors"), State::kOk);
  EXPECT_EQ(state("silence"), State::kFiring);
  EXPECT_EQ(state("share"), State::kOk);
  feed(2, "errors", {5});
  EXPECT_EQ(state("errors"), State::kFiring);
  simulation.run_for(1min);
  EXPECT_EQ(state("errors"), State::kOk);
}

TEST_P(EveryAlgorithm, GroupsShowTheBrokenSiteThatThePoolHides) {
  form(12);
  watch("pooled", "mean(s) > 10");
  watch("grouped", "mean(s) > 10", "zone");
  for (Host host = 0; host < 12; ++host)
    feed(host, "s", {host % 4 == 2 ? 20.0 : 5.0}, fmt::format("z{}", host % 4));
  EXPECT_EQ(state("pooled"), State::kOk);
  const WatchReport report = settled("grouped");
  EXPECT_EQ(report.summary.status.state, State::kFiring);
  std::vector<State> states;
  states.reserve(report.groups.size());
  for (const GroupReport& group : report.groups) states.push_back(group.status.state);
  EXPECT_THAT(states, ElementsAre(State::kOk, State::kOk, State::kFiring, State::kOk));
  EXPECT_EQ(report.overall.reading.worst.at(0).value, 20);
}

TEST_P(EveryAlgorithm, TooManyGroupsNeverLookHealthy) {
  form(4);
  watch("on one node", "mean(a) > 10", "zone");
  watch("across nodes", "mean(b) > 10", "zone");
  for (std::size_t group = 0; group < limits::kGroups; ++group) {
    feed(1, "a", {1}, std::to_string(group));
    feed(group % 4, "b", {1}, std::to_string(group));
  }
  EXPECT_EQ(state("on one node"), State::kOk);
  EXPECT_EQ(state("across nodes"), State::kOk);
  feed(1, "a", {1}, "one more");
  feed(2, "b", {1}, "one more");
  simulation.run_for(10s);
  for (const char* name : {"on one node", "across nodes"}) {
    EXPECT_THAT(watch_at(simulation, 3, name).board.status().reason, HasSubstr("more than 256 groups"))
        << name;
    EXPECT_EQ(show_watch(simulation, 3, name).summary.status.state, State::kUnknown) << name;
  }
}

TEST_P(EveryAlgorithm, GroupsWhoseRowsHaveStoppedMakeRoomForNewOnes) {
  form(4);
  watch("w", "mean(s) > 10", "zone", 20s);
  feed(1, "s", {99}, "broken");
  for (std::size_t pod = 0; pod < 4 * limits::kGroups; ++pod) {
    feed(pod % 4, "s", {1}, std::to_string(pod));
    simulation.run_for(500ms);
  }
  feed(2, "s", {99}, "last");
  simulation.run_for(18s);
  for (Host host = 0; host < 4; ++host) {
    const Board& board = watch_at(simulation, host, "w").board;
    EXPECT_EQ(board.status("last").state, State::kFiring);
    EXPECT_EQ(board.status("broken").state, State::kFiring);
    EXPECT_LE(simulation.disk(host).entries.size(), limits::kGroups + 5);
  }
}

TEST_P(EveryAlgorithm, AForgottenGroupResolvesAndDoesNotComeBackWithAnOldNode) {
  form(4);
  add_watch(simulation, 0, "w",
            {.rule = "mean(s) > 10",
             .window = 10s,
             .by = "zone",
             .algorithm = GetParam(),
             .tangents = {.count = 6},
             .forget_after = 1min});
  const auto feed_for = [&](int beats, const std::map<std::string, double>& zones) {
    for (int beat = 0; beat < beats; ++beat, simulation.run_for(5s)) {
      for (const auto& [zone, value] : zones) feed(1, "s", {value}, zone);
    }
  };
  const auto board = [&](Host host) -> const Board& { return watch_at(simulation, host, "w").board; };
  feed_for(2, {{"kept", 1}, {"quiet", 1}});
  simulation.crash(3);
  feed_for(2, {{"kept", 1}, {"broken", 99}});
  const std::uint32_t incident = board(0).announced("broken").incident;
  feed_for(8, {{"kept", 1}});
  EXPECT_EQ(board(0).status("quiet").state, State::kUnknown);
  EXPECT_EQ(board(0).status("broken").state, State::kFiring);
  feed_for(12, {{"kept", 1}});
  simulation.start(3);
  feed_for(2, {{"kept", 1}});
  for (Host host = 0; host < 4; ++host) {
    EXPECT_THAT(board(host).groups(), ElementsAre("kept"));
    EXPECT_EQ(board(host).status().state, State::kOk);
  }
  feed_for(2, {{"broken", 99}});
  EXPECT_GT(board(3).announced("broken").incident, incident);
}

// With the printed convergecast, two leaves both become the root, and a timer that expires late stalls the
// round.
TEST_P(EveryAlgorithm, ARefitGivesEveryNodeOneModelOfEachRowOnce) {
  for (const std::size_t nodes : {2, 4}) {
    simulation.network.delay = [](Host, Host) { return 150ms; };
    form(nodes);
    const std::string name = std::to_string(nodes);
    const WatchSpec spec{.rule = "r2(s, y ~ x) < 0.5",
                         .rows = 3,
                         .window = 1h,
                         .refit = true,
                         .refit_after = 200ms,
                         .algorithm = GetParam(),
                         .tangents = {.count = 6}};
    add_watch(simulation, 0, name, spec, LinearModel{.slopes = {1}});
    // The alarm comes, clears and comes again, and the data changes while messages fly.
    for (const double slope : {-1.0, 1.0, -1.0, -5.0}) {
      for (Host host = 0; host < nodes; ++host) {
        central.feed(host, "s", {.size = 3, .numbers = {{"x", {-1, 0, 1}}, {"y", {-slope, 0, slope}}}});
        simulation.run_for(100ms);
      }
    }
    simulation.run_for(1min);
    EXPECT_EQ(check_registry(simulation), std::nullopt);
    EXPECT_EQ(state(name), State::kOk);
    EXPECT_EQ(settled(name).models.back().rows, 3 * nodes);
    EXPECT_LT(settled(name).models.back().linear.slopes[0], -1);
  }
}

TEST_P(EveryAlgorithm, AChangeHeldBackByTheBucketIsSentWithNoLaterEvent) {
  form(2);
  watch("w", "mean(s) > 0");
  feed(ring().front(), "s", {-1});
  simulation.run_for(10ms);
  feed(ring().front(), "s", {100});
  EXPECT_EQ(state("w"), State::kFiring);
}

TEST_P(EveryAlgorithm, RefittingStopsWhileTheCoefficientsBarelyChange) {
  form(3);
  const WatchSpec spec{.rule = "r2(s, y ~ x) < 0.9",
                       .window = 24h,
                       .refit = true,
                       .algorithm = GetParam(),
                       .tangents = {.count = 6}};
  add_watch(simulation, 0, "w", spec, LinearModel{.slopes = {5}});
  central.feed(1, "s", {.size = 4, .numbers = {{"x", {1, 2, 3, 4}}, {"y", {1, 4, 1, 4}}}});
  simulation.run_for(3h);
  // DReMo takes the best fit although it too breaks the rule; Lend keeps the old model.
  EXPECT_EQ(settled("w").models.size(), GetParam() == Algorithm::kDremo ? 2U : 1U);
}

INSTANTIATE_TEST_SUITE_P(, EveryAlgorithm, testing::Values(Algorithm::kLend, Algorithm::kDremo),
                         [](const auto& one) { return std::string(to_string(one.param)); });

using ManyWatches = FleetTest;

TEST_F(ManyWatches, ShareDatagrams) {
  form(10);
  for (int i = 0; i < 30; ++i)
    add_watch(simulation, 0, std::to_string(i), {.rule = "mean(s) > 0", .rows = 1, .window = 1h});
  simulation.run_for(10s);
  const Usage before = simulation.sent(wire::Purpose::kWatch);
  for (Host host = 0; host < 10; ++host) central.feed(host, "s", {.size = 1, .numbers = {{"value", {5}}}});
  simulation.run_for(10s);
  const Usage usage = simulation.sent(wire::Purpose::kWatch) - before;
  EXPECT_GT(usage.messages, 15 * (usage.datagrams - usage.acks));
}

TEST_F(ManyWatches, RoutineReportsRideOnHeartbeats) {
  form(30);
  add_watch(simulation, 0, "w", {.rule = "mean(s) > 100", .rows = 1, .window = 1h});
  const auto traffic_of_leaves = [this](double noise) {
    Usage sent;
    const auto add = [&](bool subtract) {
      for (Host host = 0; host < 30; ++host) {
        const Overlay& overlay = simulation.node(host).fleet().overlay;
        if (!overlay.tree.children().empty()) continue;
        const Usage usage{.messages = overlay.link.traffic().of(wire::Purpose::kWatch).messages,
                          .datagrams = overlay.link.traffic().total().datagrams};
        subtract ? sent = sent - usage : sent += usage;
      }
    };
    add(true);
    for (int round = 0; round < 1000; ++round, simulation.run_for(1300ms)) {
      for (Host host = 0; host < 30; ++host) {
        central.feed(host, "s",
                     {.size = 1, .numbers = {{"value", {simulation.random().between(-noise, noise)}}}});
      }
    }
    add(false);
    return sent;
  };
  const Usage idle = traffic_of_leaves(0);
  const Usage busy = traffic_of_leaves(110);
  ASSERT_GT(busy.messages, 2000U);
  EXPECT_LT(busy.datagrams, idle.datagrams + (busy.messages / 5));
}

}  // namespace
}  // namespace hearsay::sim
