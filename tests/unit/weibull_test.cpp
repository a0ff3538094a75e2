#include "hearsay/weibull.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <boost/math/distributions/weibull.hpp>

#include "core/random.hpp"
#include "hearsay/error.hpp"
#include "protocols/profile.hpp"

namespace hearsay {
namespace {

using Lifetimes = std::vector<Lifetime>;

void expect_close(const Weibull& found, double shape, double scale, double mean) {
  EXPECT_NEAR(found.shape, shape, 1e-4);
  EXPECT_NEAR(found.scale, scale, 1e-3);
  EXPECT_NEAR(found.mean(), mean, 1e-3);
}

TEST(Weibull, AgreesWithBoostAfterItsLocation) {
  for (const double shape : {0.5, 1.0, 3.7}) {
    const Weibull ours{shape, 20, 5};
    const boost::math::weibull theirs(shape, 20);
    EXPECT_NEAR(ours.pdf(17), pdf(theirs, 12), 1e-14);
    EXPECT_NEAR(ours.cdf(17), cdf(theirs, 12), 1e-14);
    EXPECT_NEAR(ours.quantile(0.9), 5 + quantile(theirs, 0.9), 1e-12);
    EXPECT_NEAR(ours.mean(), 5 + mean(theirs), 1e-12);
    EXPECT_EQ(ours.pdf(4) + ours.cdf(4), 0);
  }
}

TEST(Weibull, FiveLifetimesWorkedElsewhere) {
  const Lifetimes dead{{10}, {20}, {30}, {40}, {50}};
  expect_close(fit_weibull_by_ranks(dead), 1.62416, 35.2450, 31.5577);
  expect_close(fit_weibull(dead).weibull, 2.2938, 33.943, 30.070);
  expect_close(fit_weibull(Lifetimes{{10}, {20}, {30}, {40, false}, {50, false}}).weibull, 1.4360, 44.935,
               40.800);
  expect_close(
      fit_weibull(Lifetimes{{10}, {20, true, 5}, {30, true, 10}, {40, false, 20}, {50, false, 30}}).weibull,
      0.9431, 27.314, 28.052);
}

TEST(Weibull, IntervalsCoverTheTruthThroughCensoringAndTruncation) {
  Random random(1);
  constexpr int kTrials = 1000;
  std::array<int, 3> covered{};
  double rank_shapes = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Weibull truth{random.between(0.5, 3), 100};
    Lifetimes watched;
    while (watched.size() < 200) {
      const double length = truth.quantile(random.uniform());
      const double entry = random.chance(0.5) ? 0 : random.between(0, 80);
      if (length > entry) watched.push_back({std::min(length, entry + 90), length <= entry + 90, entry});
    }
    const WeibullFit fit = fit_weibull(watched);
    const auto covers = [](const WeibullFit::Interval& interval, double value) {
      return interval.low < value && value < interval.high ? 1 : 0;
    };
    covered = {covered[0] + covers(fit.shape, truth.shape), covered[1] + covers(fit.scale, 100),
               covered[2] + covers(fit.mean, truth.mean())};
    rank_shapes += fit_weibull_by_ranks(watched).shape / truth.shape;
  }
  for (const int count : covered) EXPECT_NEAR(count, 950, 25);
  EXPECT_NEAR(rank_shapes / kTrials, 1, 0.05);
}

TEST(Weibull, TooFewDeathsIsSaidAndNeverANan) {
  const auto says_so = testing::ThrowsMessage<InputError>(testing::StartsWith("not enough data"));
  for (const Lifetimes& few : {Lifetimes{}, {{5}, {9, false}, {9, false}}, {{7}, {7}, {7}}}) {
    EXPECT_THAT([&] { fit_weibull(few); }, says_so);
    EXPECT_THAT([&] { fit_weibull_by_ranks(few); }, says_so);
  }
  EXPECT_THAT([] { fit_weibull(Lifetimes{{1.1, true, 1}, {1.2, true, 1}, {1e6, false, 1}}); }, says_so);
  EXPECT_THROW(fit_weibull(Lifetimes{{5}, {6}, {-1}}), InputError);
}

TEST(LifetimeSummary, MergedPartsFitAsTheLivesThemselvesDo) {
  for (const double shape : {0.3, 0.5, 1.0, 2.5, 4.5}) {
    Random random(1);
    const Weibull truth{shape, 86400};
    std::vector<Lifetime> lives;
    std::array<LifetimeSummary, 3> parts;
    while (lives.size() < 2000) {
      const double entry = truth.quantile(random.uniform() / 2);
      const double end = truth.quantile(random.uniform());
      if (end <= entry) continue;
      lives.push_back({std::min(end, entry + truth.scale), end < entry + truth.scale, entry});
      parts.at(lives.size() % parts.size()).add(lives.back());
    }
    LifetimeSummary all;
    for (const LifetimeSummary& part : parts) all.merge(part);
    const WeibullFit exact = fit_weibull(lives);
    EXPECT_NEAR(all.fit().weibull.mean() / exact.weibull.mean(), 1, 5e-4) << shape;
    EXPECT_NEAR(all.fit().shape.high / exact.shape.high, 1, 2e-3) << shape;
    all.halve();
    EXPECT_NEAR(all.fit().weibull.shape / exact.weibull.shape, 1, 1e-3) << shape;
  }
}

TEST(FingerInterval, FollowsEachRuleWithinItsClamps) {
  const auto wait = [](const Profile& profile, const Weibull& lifetimes, Duration age) {
    return seconds(profile.finger_interval(lifetimes, age));
  };
  EXPECT_NEAR(wait({}, {1, 800}, 0s), 16, 1e-3);
  EXPECT_NEAR(wait({}, {1, 800}, 5h), 16, 1e-3);
  // Where the hazard hardly changes within one interval, the interval goes as 1/√hazard.
  EXPECT_NEAR(wait({}, {0.5, 400}, 16h) / wait({}, {0.5, 400}, 1h), 2, 0.01);
  EXPECT_NEAR(wait({.finger_upkeep = FingerUpkeep::kLogSquared}, {1, 800}, 0s), 44.68, 0.01);
  EXPECT_EQ(wait({.finger_upkeep = FingerUpkeep::kFixed}, {1, 800}, 0s), 180);
  for (const Weibull& wild : {Weibull{5, 1e-9}, Weibull{0.2, 1e300}, Weibull{1e-9, 1}, Weibull{1e300, 1}}) {
    for (const Duration age : {0h, 1'000'000h}) {
      EXPECT_GE(wait({}, wild, age), 2);
      EXPECT_LE(wait({}, wild, age), 750);
    }
  }
}

}  // namespace
}  // namespace hearsay
