#include <cmath>

#include "support/fleet.hpp"

namespace hearsay::sim {
namespace {

using testing::HasSubstr;

class Streams : public FleetTest {
 protected:
  void add(Host host, const std::string& stream, double value, const Labels& labels = {}) {
    simulation.call(host, [&](Node& node) {
      Intake::Metric metric(stream, MetricType::kDistribution, labels);
      node.intake().add(metric, value);
    });
  }

  QuantileReport ask(Host host, const wire::QuantileQuery& query) {
    return await<QuantileReport>(simulation, host, [&](Node& node, Done<QuantileReport> done) {
      node.streams().collect(query, std::move(done));
    });
  }

  QuantileReport gossiped(Host host) {
    QuantileReport report;
    simulation.call(host, [&](Node& node) { report = node.streams().gossiped(kAll); });
    return report;
  }

  inline static const wire::QuantileQuery kAll{.stream = "s", .column = "value", .window = 1h};
};

TEST_F(Streams, EveryNodeGivesTheSameBytesForTwoMessagesANode) {
  form(32);
  ExponentialHistogram central_sketch;
  for (Host host = 0; host < 32; ++host) {
    for (int i = 0; i < 50; ++i) {
      const double value = std::exp(simulation.random().between(0, static_cast<double>(host) / 4));
      add(host, "s", value);
      central_sketch.add(value);
    }
  }
  for (Host host = 0; host < 32; ++host) {
    const Usage before = simulation.sent(wire::Purpose::kQuery);
    EXPECT_EQ(ask(host, kAll).overall().encode(), central_sketch.encode());
    EXPECT_EQ((simulation.sent(wire::Purpose::kQuery) - before).messages, 2U * 31);
  }
}

TEST_F(Streams, ManySeriesAreReadInStepsAndEachOnce) {
  form(2);
  for (int series = 0; series < 9000; ++series)
    add(1, "s", series, {{"id", std::string(40, 'x') + std::to_string(series)}});
  EXPECT_FALSE(simulation.node(1).store().answer(kAll)().has_value());
  const QuantileReport report = ask(0, kAll);
  EXPECT_EQ(report.overall().weight(), 9000);
  EXPECT_EQ(report.coverage.reporting, 1U);
}

TEST_F(Streams, AWindowHasAllItsRowsAndAtMostAFifthMore) {
  form(1);
  for (int second = 1; second <= 5000; ++second) {
    simulation.run_for(1s);
    add(0, "s", second);
    if (second < 4400 || second % 37 != 0) continue;
    for (const Duration window :
         {Duration(10s), Duration(21s), Duration(81s), Duration(5min), Duration(22min), Duration(1h)}) {
      const Distribution rows = ask(0, {.stream = "s", .window = window}).overall().distribution();
      EXPECT_GE(rows.weight(), seconds(window));
      EXPECT_LE(rows.weight(), (1.2 * seconds(window)) + 1);
      EXPECT_EQ(rows.max() - rows.min() + 1, rows.weight());
    }
  }
  EXPECT_LT(simulation.node(0).store().bytes(), 6000U);
}

TEST_F(Streams, OverflowCountsInTheTotalAndIdleSeriesMakeRoom) {
  form(2, {.labels = {{"site", "cork"}}, .most_series = 20});
  for (int request = 0; request < 100; ++request) add(1, "s", 1, {{"request", std::to_string(request)}});
  const QuantileReport by_request = ask(0, {.stream = "s", .window = 1min, .by = "request"});
  EXPECT_EQ(by_request.overall().weight(), 100);
  EXPECT_EQ(by_request.answer.groups.at(std::string(kOverflowGroup)).weight(), 90);
  EXPECT_EQ(ask(0, {.stream = "s", .window = 1min, .where = {{"site", "cork"}}}).overall().weight(), 100);
  const QuantileReport lost = ask(0, {.stream = "s", .window = 1min, .where = {{"request", "99"}}});
  EXPECT_EQ(std::pair(lost.overall().weight(), lost.answer.overflow), std::pair(0.0, 90.0));

  for (int name = 0; name < 100; ++name) add(1, "name" + std::to_string(name), 1);
  EXPECT_EQ(simulation.node(1).store().size(), 30U);
  EXPECT_THAT(ask(0, {.stream = "name99", .window = 1min}).answer.loss, HasSubstr("too many series"));

  simulation.run_for(61min);
  EXPECT_EQ(simulation.node(1).store().size(), 0U);
  add(1, "s", 1, {{"request", "99"}});
  EXPECT_EQ(ask(0, {.stream = "s", .window = 1h, .where = {{"request", "99"}}}).overall().weight(), 1);
}

TEST_F(Streams, AKeptMetricOutlivesItsSeriesAndSeesNewWatches) {
  form(1);
  Intake::Metric metric("s", MetricType::kCounter, {{"region", "eu"}});
  const auto count = [&] { simulation.call(0, [&](Node& node) { node.intake().add(metric, 50); }); };
  count();
  simulation.run_for(2h);
  add_watch(simulation, 0, "w", {.rule = "sum(s{region=\"eu\"}) > 60", .window = 1min});
  count();
  count();
  EXPECT_EQ(show_watch(simulation, 0, "w").overall.judgement.value, 100);
  EXPECT_EQ(ask(0, kAll).overall().weight(), 2);
}

TEST_F(Streams, GroupsPastTheLimitShareOneWhoeverAsks) {
  form(3);
  for (int group = 0; group < 600; ++group)
    add(group % 3, "s", group, {{"k", std::to_string(group * 7 % 400)}});
  const wire::QuantileQuery query{.stream = "s", .window = 1min, .by = "k"};
  const QuantileReport first = ask(0, query);
  EXPECT_EQ(first.answer.groups.size(), limits::kGroups + 1);
  EXPECT_EQ(first.overall().weight(), 600);
  for (const auto& [name, sketch] : ask(2, query).answer.groups)
    EXPECT_EQ(sketch.encode(), first.answer.groups.at(name).encode());
}

class GossipModes : public Streams, public testing::WithParamInterface<GossipMode> {};

TEST_P(GossipModes, AverageThroughLossAndForgetTheDead) {
  simulation.add({.gossiped = {kAll}, .gossip_mode = GetParam()}, {});
  form(100);
  simulation.network.loss = 0.03;
  for (Host host = 0; host < 100; ++host) add(host, "s", host < 90 ? 10 : 1000);
  // Pulling alone mixes the most slowly: a node that nobody asks keeps its part to itself.
  const double slack = GetParam() == GossipMode::kPushPull ? 0.01 : 0.06;
  const auto expect_everywhere = [&](double nodes, double slow_share) {
    for (const Host host : simulation.hosts_up()) {
      const QuantileReport report = gossiped(host);
      const Distribution distribution = report.overall().distribution();
      EXPECT_NEAR(distribution.weight() * report.scale, nodes, 0.01);
      EXPECT_NEAR(distribution.equal_width(2).front().share, 1 - slow_share, slack);
      EXPECT_EQ(static_cast<double>(report.coverage.nodes), nodes);
    }
  };
  simulation.run_for(40s);
  expect_everywhere(100, 0.1);
  for (Host host = 90; host < 100; ++host) simulation.crash(host);
  simulation.run_for(60s);
  expect_everywhere(90, 0);

  simulation.crash(0);
  simulation.run_for(60s);
  const Usage before = simulation.sent(wire::Purpose::kGossip);
  simulation.run_for(30s);
  EXPECT_EQ((simulation.sent(wire::Purpose::kGossip) - before).messages, 0U);
  EXPECT_THROW(gossiped(1), InputError);
}

INSTANTIATE_TEST_SUITE_P(All, GossipModes,
                         testing::Values(GossipMode::kPushPull, GossipMode::kPush, GossipMode::kPull));

}  // namespace
}  // namespace hearsay::sim
