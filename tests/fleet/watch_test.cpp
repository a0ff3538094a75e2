#include <boost/random/normal_distribution.hpp>

#include "support/fleet.hpp"

namespace hearsay::sim {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const LinearModel kTrueModel{.intercept = 1, .slopes = {2}};

class Watching : public FleetTest {
 protected:
  void watch(WatchSpec spec = {}, const std::optional<LinearModel>& model = kTrueModel) {
    if (spec.rule.empty()) spec.rule = "r2(s, y ~ x) < 0.5";
    if (spec.window == 0s)
      spec = {spec.rule, 50, 1h, spec.pending_for, spec.by, spec.refit, spec.refit_after};
    add_watch(simulation, 0, "w", spec, model);
  }

  /// y = offset + slope · x + noise
  void feed(Host host, double slope, double noise = 0.1, double offset = 1, std::size_t count = 50) {
    boost::random::normal_distribution<double> normal;
    Rows rows{.size = count};
    for (std::size_t row = 0; row < count; ++row) {
      rows.numbers["x"].push_back(normal(simulation.random()));
      rows.numbers["y"].push_back(offset + (slope * rows.numbers["x"].back()) +
                                  (noise * normal(simulation.random())));
    }
    central.feed(host, "s", rows);
  }

  void feed_all(double slope, double noise = 0.1, double offset = 1) {
    for (const Host host : simulation.hosts_up()) feed(host, slope, noise, offset);
  }

  [[nodiscard]] Status status(Host host) const { return watch_at(simulation, host, "w").board.status(); }

  bool all_show(State state, Duration limit = 5s) {
    const auto shows = [&](Host host) { return status(host).state == state; };
    return simulation.run_until([&] { return std::ranges::all_of(simulation.hosts_up(), shows); }, limit);
  }

  [[nodiscard]] std::vector<std::string> states_seen(Host host) const {
    std::vector<std::string> states;
    for (const Event& event : seen(host, Event::Kind::kState)) states.push_back(event.state);
    return states;
  }

  [[nodiscard]] std::uint32_t model_version() const {
    const Model* model = watch_at(simulation, 0, "w").watch.model();
    return model == nullptr ? 0 : model->version;
  }
};

TEST_F(Watching, ABreachIsPendingForItsTimeAndThenFires) {
  form(8);
  watch({.pending_for = 10s});
  feed_all(2);
  ASSERT_TRUE(all_show(State::kOk));
  feed_all(-2);
  ASSERT_TRUE(all_show(State::kPending));
  feed_all(2);
  ASSERT_TRUE(all_show(State::kOk));
  feed_all(-2);
  EXPECT_FALSE(all_show(State::kFiring, 9900ms));
  EXPECT_TRUE(all_show(State::kFiring));
  EXPECT_THAT(states_seen(5), ElementsAre("ok", "pending", "ok", "pending", "firing"));
}

TEST_F(Watching, AQuietWatchSendsAlmostNothing) {
  form(50);
  watch();
  for (int round = 0; round < 100; ++round, simulation.run_for(1s)) feed_all(2);
  const Usage before = simulation.sent(wire::Purpose::kWatch);
  for (int round = 0; round < 200; ++round, simulation.run_for(1s)) feed_all(2);
  // Reporting each change would take 10,000.
  EXPECT_LT((simulation.sent(wire::Purpose::kWatch) - before).messages, 200U);
}

TEST_F(Watching, TheFirstModelWaitsForMostNodesToHaveAFullWindow) {
  form(5);
  watch({}, std::nullopt);
  for (Host host = 0; host < 5; ++host) feed(host, 2, 0.1, 1, host < 2 ? 50 : 20);
  simulation.run_for(1min);
  EXPECT_EQ(status(3).reason, "no model yet");
  feed(2, 2);
  ASSERT_TRUE(all_show(State::kOk, 10s));
  EXPECT_EQ(show_watch(simulation, 4, "w").models.at(0).rows, 190U);
}

TEST_F(Watching, ATimeWindowFitsAfterItsSpanAndGoesUnknownWhenTheFeedDies) {
  form(4);
  watch({.window = 1min}, std::nullopt);
  for (int round = 0; round < 11; ++round, simulation.run_for(5s)) feed_all(2);
  EXPECT_EQ(model_version(), 0U);
  for (int round = 0; round < 6; ++round, simulation.run_for(5s)) feed_all(2);
  EXPECT_EQ(model_version(), 1U);
  simulation.run_for(2s);
  const Central::Truth truth = central.truth(watch_at(simulation, 0, "w").watch).at("");
  const WatchReport report = show_watch(simulation, 1, "w");
  EXPECT_EQ(report.overall.reading.tally.rows, truth.rows);
  EXPECT_NEAR(report.overall.judgement.value.value(), truth.value.value(), 1e-12);
  ASSERT_TRUE(all_show(State::kOk));
  ASSERT_TRUE(all_show(State::kUnknown, 1min));
  EXPECT_EQ(status(2).reason, "no rows");
}

TEST_F(Watching, ARowWindowExpiresButAnAlertOutlivesItsData) {
  form(4);
  watch({.rows = 50, .window = 15min});
  feed_all(2);
  ASSERT_TRUE(all_show(State::kOk));
  EXPECT_FALSE(all_show(State::kUnknown, 14min));
  EXPECT_TRUE(all_show(State::kUnknown, 2min));
  feed_all(-2);
  ASSERT_TRUE(all_show(State::kFiring));
  simulation.run_for(1h);
  EXPECT_EQ(show_watch(simulation, 1, "w").overall.reading.tally.rows, 0U);
  EXPECT_THAT(states_seen(2), ElementsAre("ok", "unknown", "firing"));
}

TEST_F(Watching, RefitFollowsTheAlertAndKeepsTheOldModel) {
  form(6);
  watch({.refit = true, .refit_after = 5s});
  feed_all(2);
  ASSERT_TRUE(all_show(State::kOk));
  feed_all(-3);
  ASSERT_TRUE(all_show(State::kFiring));
  EXPECT_FALSE(all_show(State::kOk, 4s));
  ASSERT_TRUE(all_show(State::kOk));
  const WatchReport report = show_watch(simulation, 3, "w");
  ASSERT_EQ(report.models.size(), 2U);
  EXPECT_EQ(report.models[0].linear, kTrueModel);
  EXPECT_NEAR(report.models[1].linear.slopes[0], -3, 0.05);
}

TEST_F(Watching, RefitBacksOffWhenNoModelPasses) {
  form(6);
  watch({.refit = true, .refit_after = 1s});
  feed_all(0, 5);
  simulation.run_for(30min);
  EXPECT_TRUE(all_show(State::kFiring));
  EXPECT_EQ(model_version(), 1U);
  const std::vector<Event> tries = seen(ring().back(), Event::Kind::kModel);
  EXPECT_THAT(tries.size(), testing::AllOf(testing::Ge(5U), testing::Le(12U)));
  EXPECT_THAT(tries.at(0).detail, HasSubstr("even the best fit"));
}

TEST_F(Watching, AnAlertHoldsForFiveMinutesAfterLosingItsWorstNode) {
  form(5);
  watch();
  feed_all(2);
  const Host broken = ring().back();
  feed(broken, -9);
  ASSERT_TRUE(all_show(State::kFiring));
  EXPECT_EQ(show_watch(simulation, ring().front(), "w").overall.reading.worst.at(0).id, id(broken));
  simulation.crash(broken);
  EXPECT_FALSE(all_show(State::kOk, 5min));
  EXPECT_TRUE(all_show(State::kOk, 10s));
}

TEST_F(Watching, AnAlertHoldsWhenTheBlameHadMovedToTheLostNode) {
  form(5);
  watch();
  feed_all(2);
  feed(1, -9);
  ASSERT_TRUE(all_show(State::kFiring));
  feed(2, -9);
  feed(1, 2);
  simulation.run_for(1min);
  simulation.crash(2);
  EXPECT_FALSE(all_show(State::kOk, 5min));
  EXPECT_TRUE(all_show(State::kOk, 15s));
}

TEST_F(Watching, AWorstNodeThatComesBackStillBrokenPagesOnce) {
  form(5);
  watch();
  feed_all(2);
  feed(1, -9);
  ASSERT_TRUE(all_show(State::kFiring));
  events.clear();
  simulation.crash(1);
  simulation.run_for(90s);
  simulation.start(1);
  EXPECT_EQ(status(1).state, State::kFiring);
  simulation.run_for(20s);
  feed(1, -9);
  simulation.run_for(10min);
  EXPECT_THAT(states_seen(3), testing::IsEmpty());
}

TEST_F(Watching, AMinorityMayFireButNeverSaysOkOrRefits) {
  form(7);
  watch({.refit = true, .refit_after = 1s});
  feed_all(2);
  ASSERT_TRUE(all_show(State::kOk));
  partition({1, 2});
  simulation.run_for(20s);
  EXPECT_EQ(status(1).reason, "only 2 of 7 nodes in reach");
  EXPECT_THROW(refit_watch(simulation, 1, "w"), Failure);
  for (const double slope : {-2.0, 2.0}) {
    for (const Host host : {1, 2}) feed(host, slope);
    simulation.run_for(1min);
    EXPECT_EQ(status(2).state, State::kFiring);
  }
  simulation.network.is_cut = nullptr;
  EXPECT_TRUE(all_show(State::kOk, 1min));
  EXPECT_EQ(model_version(), 1U);
  EXPECT_THAT(states_seen(1), ElementsAre("ok", "unknown", "firing", "ok"));
  EXPECT_THAT(states_seen(5), ElementsAre("ok"));
}

TEST_F(Watching, RestartsAndJoinsDoNotDisturbTheState) {
  form(12);
  watch();
  feed_all(2);
  ASSERT_TRUE(all_show(State::kOk));
  const Host observer = ring().front();
  for (const Host host : ring()) {
    if (host == observer) continue;
    simulation.crash(host);
    simulation.run_for(host % 2 == 0 ? 10s : 0s);
    simulation.start(host);
    simulation.start(simulation.add({}, {observer}));
    ASSERT_TRUE(heals_within(20s));
    feed_all(2);
  }
  EXPECT_THAT(states_seen(observer), ElementsAre("ok"));
}

TEST_F(Watching, AFleetThatMoreThanDoublesStaysOk) {
  form(2);
  watch();
  feed_all(2);
  ASSERT_TRUE(all_show(State::kOk));
  // The newcomers' ids are low, so the root stays the same.
  for (std::uint64_t id = 1; id <= 5; ++id) simulation.start(simulation.add({}, {0}, {.id = NodeId{id}}));
  ASSERT_TRUE(heals_within(10s));
  for (const Host host : {0, 1}) EXPECT_THAT(states_seen(host), ElementsAre("ok"));
}

TEST_F(Watching, ConcurrentEditsSurviveAndARemovedRuleStaysRemoved) {
  form(5);
  watch();
  simulation.crash(4);
  partition({0, 1});
  simulation.run_for(20s);
  const WatchSpec spec{.rule = "mean(s, y) > 3", .window = 1min};
  add_watch(simulation, 0, "left", spec);
  EXPECT_EQ(add_watch(simulation, 2, "right", spec).coverage.reporting, 2U);
  await<Edited>(simulation, 2, [](Node& node, const Done<Edited>& done) { node.desk().remove("w", done); });
  simulation.network.is_cut = nullptr;
  simulation.start(4);
  ASSERT_TRUE(heals_within(1min));
  for (Host host = 0; host < 5; ++host) {
    EXPECT_THAT(simulation.node(host).watches().running(),
                ElementsAre(testing::Key("left"), testing::Key("right")));
  }
}

TEST_F(Watching, AMajoritysEditOutranksAnyNumberOfAMinoritys) {
  form(5);
  watch();
  partition({0, 1});
  simulation.run_for(20s);
  for (const char* rule : {"mean(s) > 1", "mean(s) > 2", "mean(s) > 3"}) watch({.rule = rule}, std::nullopt);
  add_watch(simulation, 2, "w", {.rule = "mean(s) > 4", .window = 1min});
  simulation.network.is_cut = nullptr;
  ASSERT_TRUE(heals_within(1min));
  for (Host host = 0; host < 5; ++host)
    EXPECT_EQ(watch_at(simulation, host, "w").watch.spec().rule, "mean(s) > 4");
}

TEST_F(Watching, OfTwoEditsAtOnceOnlyTheWinnerIsAcknowledged) {
  form(5);
  std::vector<std::string> acknowledged;
  for (const Host host : {1, 2}) {
    const WatchSpec spec{.rule = "mean(s) > " + std::to_string(host), .window = 1min};
    simulation.call(host, [&](Node& node) {
      node.desk().add("w", spec, std::nullopt, [&acknowledged, spec](const Outcome<Edited>& outcome) {
        if (std::holds_alternative<Edited>(outcome)) acknowledged.push_back(spec.rule);
      });
    });
  }
  simulation.run_for(5s);
  EXPECT_THAT(acknowledged, ElementsAre(watch_at(simulation, 0, "w").watch.spec().rule));
}

TEST_F(Watching, ATargetOfABillionPlusOrMinusOneIsMeasuredExactly) {
  form(6);
  watch({}, LinearModel{.intercept = 1e9, .slopes = {1}});
  feed_all(1, 0.5, 1e9);
  ASSERT_TRUE(all_show(State::kOk));
  const double truth = central.truth(watch_at(simulation, 0, "w").watch).at("").value.value();
  EXPECT_NEAR(truth, 0.8, 0.1);
  EXPECT_NEAR(show_watch(simulation, 2, "w").overall.judgement.value.value(), truth, 1e-6);
}

TEST_F(Watching, AConstantTargetIsUnknownEvenWhenPredictedPerfectly) {
  form(3);
  watch({}, LinearModel{.intercept = 7, .slopes = {0}});
  for (const double level : {7.0, 1e9 + 0.1}) {
    feed_all(0, 0, level);
    simulation.run_for(10s);
    EXPECT_THAT(status(1).reason, HasSubstr("constant"));
    EXPECT_EQ(show_watch(simulation, 1, "w").overall.judgement.value, std::nullopt);
  }
  EXPECT_THROW(refit_watch(simulation, 1, "w"), Failure);
}

TEST_F(Watching, RowsWithAMissingFeatureAreCountedAndLeaveNoTrace) {
  form(3);
  watch();
  feed_all(2);
  const double before = show_watch(simulation, 0, "w").overall.judgement.value.value();
  const Rows gaps{.size = 3, .numbers = {{"x", {kMissing, kMissing, 1e300}}, {"y", {1, 2, 3}}}};
  simulation.call(1, [&](Node& node) { EXPECT_EQ(node.intake().ingest("s", gaps).skipped, 3U); });
  const WatchReport report = show_watch(simulation, 0, "w");
  EXPECT_EQ(report.overall.judgement.value, before);
  EXPECT_EQ(report.skipped, 3U);
  EXPECT_EQ(report.skip_reason, "no usable 'x'");
  feed_all(-2);
  EXPECT_TRUE(all_show(State::kFiring));
}

TEST_F(Watching, TwoHundredFeaturesRefitOverALossyNetwork) {
  form(5);
  std::vector<std::string> names;
  names.reserve(200);
  for (int i = 0; i < 200; ++i) names.push_back("x" + std::to_string(i));
  watch({.rule = "r2(s, y ~ " + join(names, " + ") + ") < 0.5", .window = 1h}, std::nullopt);
  for (Host host = 0; host < 5; ++host) {
    Rows rows{.size = 100, .numbers = {{"y", std::vector<double>(100)}}};
    for (std::size_t i = 0; i < 200; ++i) {
      for (double& y : rows.numbers["y"])
        y += static_cast<double>(i) * rows.numbers[names[i]].emplace_back(simulation.random().uniform());
    }
    central.feed(host, "s", rows);
  }
  simulation.network = {.jitter = 2ms, .loss = 0.03, .duplication = 0.03};
  const Model model = refit_watch(simulation, 1, "w").models.back();
  EXPECT_EQ(model.rows, 500U);
  for (std::size_t i = 0; i < 200; ++i) EXPECT_NEAR(model.linear.slopes[i], static_cast<double>(i), 1e-8);
}

}  // namespace
}  // namespace hearsay::sim
