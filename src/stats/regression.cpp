#include "hearsay/regression.hpp"

#include <fmt/core.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "hearsay/error.hpp"

namespace hearsay {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr Index kBlockRows = 256;

// A feature is collinear when less than this share of it is new. NIST's Filip, the hardest sound problem
// in common use, leaves 1e-7.
constexpr double kNewShare = 1e-10;
// Reading a decimal number costs this share of its size, however little its column varies.
constexpr double kRounding = 8 * std::numeric_limits<double>::epsilon();

std::size_t triangle_size(std::size_t width) { return width * (width + 1) / 2; }

MatrixXd unpack(const std::vector<double>& triangle, Index width) {
  MatrixXd matrix = MatrixXd::Zero(width, width);
  auto entry = triangle.begin();
  for (Index row = 0; row < width; ++row) {
    for (Index column = row; column < width; ++column) matrix(row, column) = *entry++;
  }
  return matrix;
}

// One Householder reflection, which folds `below`'s column into `head[0]` and carries the later columns
// along.
void reflect(std::span<double> head, Eigen::Ref<MatrixXd> below) {
  const double tail = below.col(0).squaredNorm();
  if (tail < std::numeric_limits<double>::min()) return;
  const double diagonal = -std::copysign(std::sqrt((head[0] * head[0]) + tail), head[0]);
  const double lead = head[0] - diagonal;
  for (Index column = 1; column < below.cols(); ++column) {
    const double step = -((lead * head[column]) + below.col(0).dot(below.col(column))) / (diagonal * lead);
    head[column] -= step * lead;
    below.col(column) -= step * below.col(0);
  }
  head[0] = diagonal;
}

// Makes `triangle` the factor of its own rows and those of `block`, which is left as scratch.
void absorb(std::span<double> triangle, Eigen::Ref<MatrixXd> block) {
  for (Index width = block.cols(); width > 0; --width) {
    reflect(triangle.first(width), block.rightCols(width));
    triangle = triangle.subspan(width);
  }
}

// Least squares by QR, taking features in the user's order so that the later of two twins is the one dropped.
class Elimination {
 public:
  // `columns` has the features and then the target. `sizes` has each column's length before any centring.
  Elimination(MatrixXd columns, VectorXd sizes)
      : columns_(std::move(columns)), sizes_(std::move(sizes)), spreads_(columns_.colwise().norm()) {}

  Fit solve() {
    Fit fit;
    const Index features = columns_.cols() - 1;
    for (Index feature = 0; feature < features; ++feature) {
      const VectorXd mix = in_terms_of_kept(feature);
      const double novel = columns_.col(feature).tail(columns_.rows() - rank()).norm();
      const double noise = kRounding * (sizes_[feature] + mix.cwiseAbs().dot(sizes_(kept_)));
      if (novel > noise + (kNewShare * spreads_[feature])) {
        keep(feature);
      } else {
        fit.dropped.push_back(explain(feature, mix));
      }
    }
    const VectorXd slopes = in_terms_of_kept(features);
    fit.model.slopes.resize(features);
    for (Index k = 0; k < rank(); ++k) fit.model.slopes[kept_[k]] = slopes[k];
    return fit;
  }

 private:
  [[nodiscard]] Index rank() const { return static_cast<Index>(kept_.size()); }

  [[nodiscard]] VectorXd in_terms_of_kept(Index column) const {
    VectorXd mix = columns_.col(column).head(rank());
    for (Index k = rank() - 1; k >= 0; --k) {
      mix[k] /= columns_(k, kept_[k]);
      mix.head(k) -= mix[k] * columns_.col(kept_[k]).head(k);
    }
    return mix;
  }

  void keep(Index feature) {
    const Index width = columns_.cols() - feature;
    Eigen::RowVectorXd head = columns_.row(rank()).tail(width);
    reflect({head.data(), static_cast<std::size_t>(width)},
            columns_.bottomRightCorner(columns_.rows() - rank() - 1, width));
    columns_.row(rank()).tail(width) = head;
    kept_.push_back(feature);
  }

  [[nodiscard]] DroppedFeature explain(Index feature, const VectorXd& mix) const {
    DroppedFeature dropped{.index = static_cast<std::uint32_t>(feature)};
    if (spreads_[feature] <= kRounding * sizes_[feature]) return dropped;
    for (Index k = 0; k < rank(); ++k) {
      if (std::abs(mix[k]) * spreads_[kept_[k]] > 1e-6 * spreads_[feature]) {
        dropped.collinear_with.push_back(static_cast<std::uint32_t>(kept_[k]));
      }
    }
    return dropped;
  }

  MatrixXd columns_;
  VectorXd sizes_;
  VectorXd spreads_;
  std::vector<Index> kept_;
};

}  // namespace

double LinearModel::predict(std::span<const double> features) const {
  return std::inner_product(slopes.begin(), slopes.end(), features.begin(), intercept);
}

std::optional<double> r_squared(double squared_error, const Moments& target, Intercept intercept) {
  const double total = intercept == Intercept::kFitted ? target.squares : target.squares_about(0);
  const double r2 = 1 - (squared_error / total);
  if (total <= kRounding * kRounding * target.squares_about(0) || !std::isfinite(r2)) return std::nullopt;
  return r2;
}

RegressionSummary::RegressionSummary(std::size_t features) {
  if (features == 0 || features > kMaxFeatures) {
    throw InputError(fmt::format("a regression takes 1 to {} features, not {}", kMaxFeatures, features));
  }
  origin_.resize(features + 1);
  factor_.resize(triangle_size(features + 2));
}

void RegressionSummary::add(std::span<const double> rows, std::span<const double> weights) {
  const std::size_t stride = origin_.size();
  if (stride == 0 || rows.size() % stride != 0 ||
      (!weights.empty() && weights.size() * stride != rows.size())) {
    throw InputError("each row needs its features, its target and, if any row has one, a weight");
  }
  if (!std::ranges::all_of(rows, [](double value) { return std::isfinite(value); }) ||
      !std::ranges::all_of(weights, [](double weight) { return weight > 0 && std::isfinite(weight); })) {
    throw InputError("values must be finite and weights positive");
  }
  if (rows.empty()) return;
  const auto count = static_cast<Index>(rows.size() / stride);
  if (rows_ == 0) {
    const Eigen::Map<const MatrixXd> by_column(rows.data(), static_cast<Index>(stride), count);
    VectorXd::Map(origin_.data(), by_column.rows()) =
        (by_column.rowwise().minCoeff() + by_column.rowwise().maxCoeff()) / 2;
  }

  MatrixXd block(std::min(count, kBlockRows), static_cast<Index>(stride) + 1);
  for (Index first = 0; first < count; first += kBlockRows) {
    const Index height = std::min(kBlockRows, count - first);
    for (Index row = 0; row < height; ++row) {
      const double weight = weights.empty() ? 1 : weights[first + row];
      const double scale = std::sqrt(weight);
      const auto values = rows.subspan((first + row) * stride, stride);
      block(row, 0) = scale;
      for (Index c = 1; c < block.cols(); ++c) block(row, c) = scale * (values[c - 1] - origin_[c - 1]);
      weight_ += weight;
    }
    absorb(factor_, block.topRows(height));
  }
  rows_ += count;
}

// Moving the origin adds a multiple of the column of ones to each column, which changes only R's first row.
std::vector<double> RegressionSummary::factor_about(std::span<const double> origin) const {
  std::vector<double> factor = factor_;
  for (std::size_t c = 0; c < origin_.size(); ++c) factor[c + 1] += factor[0] * (origin_[c] - origin[c]);
  return factor;
}

void RegressionSummary::merge(const RegressionSummary& other) {
  if (other.rows_ == 0) return;
  if (!origin_.empty() && features() != other.features()) {
    throw InputError(
        fmt::format("cannot merge regressions of {} and {} features", features(), other.features()));
  }
  if (rows_ == 0) {
    *this = other;
    return;
  }
  MatrixXd block = unpack(other.factor_about(origin_), static_cast<Index>(origin_.size()) + 1);
  absorb(factor_, block);
  rows_ += other.rows_;
  weight_ += other.weight_;
}

Fit RegressionSummary::fit(Intercept intercept) const {
  if (rows_ == 0) throw InputError("there are no rows to fit");
  const auto width = static_cast<Index>(origin_.size());
  const MatrixXd uncentred = unpack(factor_about(std::vector<double>(width)), width + 1).rightCols(width);
  // Below its first row, R is the factor of the centred columns.
  const Index height = intercept == Intercept::kFitted ? width : width + 1;
  Fit fit = Elimination(uncentred.bottomRows(height), uncentred.colwise().norm()).solve();
  if (intercept == Intercept::kFitted) {
    const auto mean = [&](std::size_t c) {
      return static_cast<long double>(origin_[c]) + (static_cast<long double>(factor_[c + 1]) / factor_[0]);
    };
    long double offset = mean(features());
    for (std::size_t c = 0; c < features(); ++c) offset -= fit.model.slopes[c] * mean(c);
    fit.model.intercept = static_cast<double>(offset);
  }
  fit.r2 = r2(fit.model, intercept);
  return fit;
}

double RegressionSummary::squared_error(const LinearModel& model) const {
  if (rows_ == 0) return 0;
  if (model.slopes.size() != features()) {
    throw InputError(fmt::format("the model has {} slopes for {} features", model.slopes.size(), features()));
  }
  // The residuals are the factored columns times this vector, and Q does not change their length.
  std::vector<double> mix{origin_.back() - model.predict(origin_)};
  for (const double slope : model.slopes) mix.push_back(-slope);
  mix.push_back(1);

  double total = 0;
  auto row = factor_.begin();
  for (auto first = mix.begin(); first != mix.end(); ++first) {
    const double residual = std::inner_product(first, mix.end(), row, 0.0);
    total += residual * residual;
    row += mix.end() - first;
  }
  return total;
}

std::optional<double> RegressionSummary::r2(const LinearModel& model, Intercept intercept) const {
  return r_squared(squared_error(model), target(), intercept);
}

Moments RegressionSummary::target() const {
  if (rows_ == 0) return {};
  std::size_t entry = origin_.size();
  Moments moments{.weight = weight_, .mean = origin_.back() + (factor_[entry] / factor_[0])};
  for (std::size_t width = origin_.size(); width > 0; --width) {
    entry += width;
    moments.squares += factor_[entry] * factor_[entry];
  }
  return moments;
}

bool RegressionSummary::valid() const {
  if (origin_.empty()) return rows_ == 0 && factor_.empty();
  return features() >= 1 && features() <= kMaxFeatures && factor_.size() == triangle_size(features() + 2) &&
         (rows_ == 0 || (weight_ > 0 && factor_[0] != 0));
}

}  // namespace hearsay
