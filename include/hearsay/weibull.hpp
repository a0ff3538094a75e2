#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace hearsay {

/// With a shape below 1, the old outlive the young. At 1, age says nothing. Above it, things wear out.
struct Weibull {
  double shape = 1;
  double scale = 1;
  double location = 0;

  [[nodiscard]] double pdf(double time) const;
  [[nodiscard]] double cdf(double time) const;
  /// Of a uniform number in [0, 1), this is a sample.
  [[nodiscard]] double quantile(double share) const;
  [[nodiscard]] double mean() const;
};

/// One thing, watched from one age to another.
struct Lifetime {
  double exit = 0;
  bool died = true;  ///< If not, all that is known is that it lived this long.
  double entry = 0;  ///< It would not have been watched had it died younger.
};

struct WeibullFit {
  struct Interval {
    double low = 0;
    double high = 0;
  };

  Weibull weibull;
  double log_likelihood = 0;
  /// At 95%, from the likelihood's curvature on a log scale. With under about 20 deaths they are too narrow.
  Interval shape;
  Interval scale;
  Interval mean;
};

/// Maximum likelihood, with the location at 0. Throws InputError unless 0 ≤ entry < exit for each, and one
/// that starts "not enough data" if the deaths decide no shape.
WeibullFit fit_weibull(std::span<const Lifetime> lifetimes);

/// A death on a probability plot, where a Weibull distribution is a straight line.
struct PlotPoint {
  double log_time = 0;
  double log_hazard =
      0;  ///< ln(−ln(1 − F)), with F by Bernard's rule from a rank that allows for the living.
};

/// In order of time. Throws as `fit_weibull` does.
std::vector<PlotPoint> probability_plot(std::span<const Lifetime> lifetimes);
/// The slides' method: the least-squares line through the probability plot.
Weibull fit_weibull_by_ranks(std::span<const Lifetime> lifetimes);

}  // namespace hearsay
