#include "hearsay/regression.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <Eigen/QR>

#include "core/random.hpp"
#include "hearsay/error.hpp"

namespace hearsay {
namespace {

using testing::ElementsAre;
using Table = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

RegressionSummary summary_of(std::size_t features, const std::vector<double>& rows) {
  RegressionSummary summary(features);
  summary.add(rows);
  return summary;
}

RC_GTEST_PROP(Regression, MergedPartsGiveTheFitOfQrOnTheWholeTable,
              (std::uint64_t seed, bool has_intercept)) {
  Random random(seed);
  const auto features = static_cast<Eigen::Index>(1 + random.below(random.chance(0.05) ? 200 : 8));
  const auto count = static_cast<Eigen::Index>((2 * features) + 5 + random.below(600));
  const Table table = Table::NullaryExpr(count, features + 1, [&] { return random.between(-1.0, 3.0); });
  const Eigen::VectorXd weights =
      Eigen::VectorXd::NullaryExpr(count, [&] { return random.between(0.1, 5.0); });

  std::vector<RegressionSummary> parts(1 + random.below(6), RegressionSummary(features));
  for (Eigen::Index row = 0, taken = 0; row < count; row += taken) {
    taken = 1 + static_cast<Eigen::Index>(random.below(count - row));
    parts[random.below(parts.size())].add({&table(row, 0), static_cast<std::size_t>(taken * (features + 1))},
                                          {&weights[row], static_cast<std::size_t>(taken)});
  }
  RegressionSummary whole;
  for (const RegressionSummary& part : parts) whole.merge(part);
  const Intercept intercept = has_intercept ? Intercept::kFitted : Intercept::kNone;
  const Fit fit = whole.fit(intercept);

  Eigen::MatrixXd design = Eigen::MatrixXd::Ones(count, features + (has_intercept ? 1 : 0));
  design.leftCols(features) = table.leftCols(features);
  const Eigen::VectorXd target = table.col(features);
  const Eigen::VectorXd scale = weights.cwiseSqrt();
  const Eigen::VectorXd exact =
      (scale.asDiagonal() * design).householderQr().solve(scale.cwiseProduct(target));
  for (Eigen::Index i = 0; i < features; ++i) RC_ASSERT(std::abs(fit.model.slopes[i] - exact[i]) < 1e-11);
  RC_ASSERT(std::abs(fit.model.intercept - (has_intercept ? exact[features] : 0)) < 1e-11);

  const double centre = has_intercept ? weights.dot(target) / weights.sum() : 0;
  const double r2 = 1 - (weights.dot((design * exact - target).cwiseAbs2()) /
                         weights.dot((target.array() - centre).square().matrix()));
  RC_ASSERT(std::abs(fit.r2.value() - r2) < 1e-12);
  RC_ASSERT(whole.rows() == static_cast<std::uint64_t>(count));
  RC_ASSERT(whole.valid());
}

TEST(Regression, ScoresAnyModel) {
  const RegressionSummary summary = summary_of(1, {0, 1, 1, 3, 2, 2, 3, 6});
  // The residuals of y = 2x are 1, 1, -2 and 0, and y's squares about its mean add up to 14.
  EXPECT_NEAR(summary.squared_error({.slopes = {2}}), 6, 1e-13);
  EXPECT_NEAR(summary.r2({.slopes = {2}}).value(), 1 - (6.0 / 14), 1e-14);
  EXPECT_LT(summary.r2({.intercept = 100, .slopes = {2}}).value(), -1000);
}

TEST(Regression, NamesConstantAndCollinearFeatures) {
  Random random(1);
  RegressionSummary summary(5);
  for (int row = 0; row < 1000; ++row) {
    const double a = 1e6 + random.uniform();
    const double b = random.uniform();
    const double c = random.uniform();
    summary.add(std::vector{a, 0.1, b, a + (3 * b), c, (2 * a) - b + c});
  }
  const Fit fit = summary.fit();
  ASSERT_EQ(fit.dropped.size(), 2U);
  EXPECT_EQ(fit.dropped[0].index, 1U);
  EXPECT_THAT(fit.dropped[0].collinear_with, testing::IsEmpty());
  EXPECT_EQ(fit.dropped[1].index, 3U);
  EXPECT_THAT(fit.dropped[1].collinear_with, ElementsAre(0, 2));
  EXPECT_THAT(fit.model.slopes, testing::Pointwise(testing::DoubleNear(1e-8), {2.0, 0.0, -1.0, 0.0, 1.0}));
}

TEST(Regression, FewerRowsThanFeaturesGiveAFiniteExactFit) {
  const Fit fit = summary_of(3, {1, 2, 3, 10, 2, 5, 1, 20}).fit();
  EXPECT_EQ(fit.dropped.size(), 2U);
  EXPECT_NEAR(fit.model.predict(std::vector<double>{2, 5, 1}), 20, 1e-12);
}

TEST(Regression, ALargeOffsetKeepsItsVarianceAndAConstantTargetHasNoR2) {
  std::vector<double> varying;
  std::vector<double> constant;
  for (int row = 0; row < 1000; ++row) {
    varying.insert(varying.end(), {row % 2 == 0 ? 1.0 : -1.0, 1e9 + (row % 2 == 0 ? 1 : -1)});
    constant.insert(constant.end(), {static_cast<double>(row), 1e9 + 0.1});
  }
  EXPECT_NEAR(summary_of(1, varying).target().squares, 1000, 1e-9);
  EXPECT_THAT(summary_of(1, varying).fit().r2.value(),
              testing::AllOf(testing::Le(1), testing::Gt(1 - 1e-12)));
  const Fit fit = summary_of(1, constant).fit();
  EXPECT_EQ(fit.r2, std::nullopt);
  EXPECT_EQ(fit.model, (LinearModel{.intercept = 1e9 + 0.1, .slopes = {0}}));
}

TEST(Regression, RefusesBadInputAndKeepsWhatItHad) {
  RegressionSummary summary = summary_of(1, {1, 2, 2, 4});
  EXPECT_THROW(summary.add(std::vector<double>{3, 6, 4, NAN}), InputError);
  EXPECT_THROW(summary.add(std::vector<double>{3, 6}, std::vector<double>{-1}), InputError);
  EXPECT_THROW(summary.add(std::vector<double>{3}), InputError);
  EXPECT_THROW(summary.merge(summary_of(2, {1, 2, 3})), InputError);
  EXPECT_THROW(RegressionSummary(201), InputError);
  EXPECT_EQ(summary.rows(), 2U);
}

}  // namespace
}  // namespace hearsay
