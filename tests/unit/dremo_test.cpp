// Each case is the smallest on which one fault of DReMo as printed gives a wrong verdict or never comes to
// rest. docs/algorithms.md lists the faults.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>

#include "node/rules/rule.hpp"
#include "protocols/watch/dremo_rules.hpp"

namespace hearsay {
namespace {

using Samples = std::vector<std::pair<double, double>>;  // Actual and predicted.

// Two neighbours in lockstep, watching r2 < 0.5.
class Pair {
 public:
  explicit Pair(std::vector<double> tangents) : rules(boundary_, std::move(tangents)) {}

  [[nodiscard]] Sums sums(const Samples& samples) const {
    Tally tally;
    for (const auto& [actual, predicted] : samples)
      rule_.score(0, std::array{predicted, actual}, 1, nullptr, tally);
    return rule_.statistic->sums(tally);
  }

  /// Runs until nothing more is sent, and gives the two verdicts.
  std::array<bool, 2> settle(const Samples& first, const Samples& second) {
    const std::array own{sums(first), sums(second)};
    for (int round = 0; round < 50; ++round) {
      const std::array due{rules.message(own[0], sent[0], sent[1]), rules.message(own[1], sent[1], sent[0])};
      if (!due[0] && !due[1]) {
        return {boundary_.breached(boundary_.pool(own[0], sent[1]).excess),
                boundary_.breached(boundary_.pool(own[1], sent[0]).excess)};
      }
      sent = {due[0].value_or(sent[0]), due[1].value_or(sent[1])};
    }
    throw std::runtime_error("the two never came to rest");
  }

 private:
  Rule rule_ = Rule::parse("r2(s, actual, predicted) < 0.5");
  Boundary boundary_ = rule_.statistic->boundary();

 public:
  DremoRules rules;
  std::array<Sums, 2> sent;
};

constexpr std::array kBothAlarm{true, true};
constexpr std::array kBothHealthy{false, false};

TEST(Dremo, SendsWhenEitherAgreementOrWithheldLeavesTheRegion) {
  Pair pair({0});
  pair.sent = {pair.sums({{0, 0}}).times(0.5), pair.sums({{1, 1}})};
  EXPECT_EQ(pair.settle({{0, -1}}, {{1, 1}}), kBothAlarm);
}

TEST(Dremo, InATieSendsChangedValuesEvenIfTheCountIsTheSame) {
  Pair pair({0});
  pair.settle({{-1, -1}}, {{1, 1}});
  EXPECT_EQ(pair.settle({{1, 1}}, {{-1, -1}}), kBothHealthy);
}

TEST(Dremo, HalvesWhatItWithholdsButNotForEver) {
  const Pair pair({0});
  const Sums first = pair.sums({{-2, -2}, {2, 2}});
  const Sums second = pair.sums({{0, 1}, {0, 1}});
  const Sums part = pair.rules.message(first, {}, second).value();
  EXPECT_EQ(part.weight, 1.5);
  EXPECT_EQ(pair.rules.message(second, {}, part), second);
}

TEST(Dremo, HalfPlanesDoNotOverlapTheParabola) {
  Pair pair({1});
  pair.settle({{1, 1}}, {{0, 1}});
  EXPECT_EQ(pair.settle({{1, 2}}, {{0, 0}}), kBothAlarm);
}

TEST(Dremo, HalfPlanesDoNotOverlapEachOther) {
  Pair pair({-1, 1});
  pair.settle({{1, 0}}, {{-1, -2}});
  EXPECT_EQ(pair.settle({{-1, -1}}, {{0, 0}}), kBothHealthy);
}

TEST(Dremo, TangentsFollowTheTargetsMean) {
  const Sums far_from_zero = Pair({}).sums({{-11, -10}, {-9, -10}});
  EXPECT_EQ(Pair(lemma_tangents(6, 10, 1)).rules.region_of(far_from_zero), std::nullopt);
  EXPECT_EQ(Pair(even_tangents(6, -10, 1)).rules.region_of(far_from_zero), 1U);
  EXPECT_THAT(even_tangents(3, 5, 1), testing::ElementsAre(5, 7, 3));
  EXPECT_THAT(lemma_tangents(3, 4, 1), testing::ElementsAre(4, 2, 6));
}

TEST(Dremo, HavingSentMoreThanItHoldsIsAViolation) {
  Pair pair({0});
  pair.settle({{2, 2}, {2, 2}, {-1, -1}, {0, 0}}, {{2, 2}, {-1, -1}, {1, 2}});
  EXPECT_EQ(pair.settle({{0, 0}}, {{1, 2}}), kBothAlarm);
}

TEST(Dremo, AnEmptyAgreementForcesASend) {
  EXPECT_EQ(Pair({0}).settle({{0, 0}, {-1, -1}}, {{0, 0}}), kBothHealthy);
}

TEST(Dremo, ComesToRestInFloatingPoint) {
  const Pair pair({0});
  const Sums mine{.excess = 0.1, .weight = 1, .mean = 0.3};
  EXPECT_EQ(pair.rules.message(mine, mine, {.excess = -0.8, .weight = 2, .mean = 7.7}), std::nullopt);
}

TEST(Dremo, EmptyWindowsAndNegativeR2AreHandled) {
  Pair pair({0});
  EXPECT_EQ(pair.settle({}, {{1, 5}, {2, 9}}), kBothAlarm);
  EXPECT_EQ(pair.settle({{1, 1}, {2, 2}}, {}), kBothHealthy);
}

}  // namespace
}  // namespace hearsay
