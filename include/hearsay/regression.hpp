#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "hearsay/moments.hpp"

namespace hearsay {

struct LinearModel {
  double intercept = 0;
  std::vector<double> slopes;

  [[nodiscard]] double predict(std::span<const double> features) const;

  bool operator==(const LinearModel&) const = default;
  static auto fields(auto& self) { return std::tie(self.intercept, self.slopes); }
};

/// A feature that the rows cannot tell apart from the intercept or from earlier features. Its slope is 0.
struct DroppedFeature {
  std::uint32_t index = 0;
  std::vector<std::uint32_t> collinear_with;  ///< Empty when the feature is constant.

  static auto fields(auto& self) { return std::tie(self.index, self.collinear_with); }
};

struct Fit {
  LinearModel model;
  std::optional<double> r2;  ///< Empty when the target is constant.
  std::vector<DroppedFeature> dropped;
};

/// Without an intercept, R² compares a model with predicting zero, not with predicting the mean.
enum class Intercept : bool { kNone, kFitted };

/// R² from a model's squared error. Empty when the target has no variance to explain.
std::optional<double> r_squared(double squared_error, const Moments& target, Intercept intercept);

/// All that weighted least squares needs from any number of rows, in O(features²) space.
///
/// It keeps the triangular factor of a QR decomposition, so results have the accuracy of Householder QR on
/// the whole table. Summaries merge in any order; the order changes a result only by rounding.
class RegressionSummary {
 public:
  static constexpr std::size_t kMaxFeatures = 200;

  /// The summary of no rows, which merges with any other.
  RegressionSummary() = default;
  explicit RegressionSummary(std::size_t features);

  /// Adds rows laid end to end, each its features and then its target. Batches are several times faster than
  /// single rows. `weights` holds one weight a row, or is empty for weights of 1.
  /// Throws InputError, adding nothing, for a value that is not finite or a weight that is not positive.
  void add(std::span<const double> rows, std::span<const double> weights = {});

  /// Throws InputError when the two have different numbers of features.
  void merge(const RegressionSummary& other);

  [[nodiscard]] Fit fit(Intercept intercept = Intercept::kFitted) const;
  [[nodiscard]] double squared_error(const LinearModel& model) const;
  [[nodiscard]] std::optional<double> r2(const LinearModel& model,
                                         Intercept intercept = Intercept::kFitted) const;
  [[nodiscard]] Moments target() const;
  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  [[nodiscard]] std::size_t features() const { return origin_.empty() ? 0 : origin_.size() - 1; }

  [[nodiscard]] bool valid() const;
  static auto fields(auto& self) { return std::tie(self.rows_, self.weight_, self.origin_, self.factor_); }

 private:
  [[nodiscard]] std::vector<double> factor_about(std::span<const double> origin) const;

  std::uint64_t rows_ = 0;
  double weight_ = 0;
  // The middle of the first rows. Subtracting it is exact for a constant column, and spares large offsets
  // rounding.
  std::vector<double> origin_;
  // R of [1, features - origin, target - origin]: the upper triangle, row by row.
  std::vector<double> factor_;
};

}  // namespace hearsay
