#pragma once

#include <cstddef>
#include <span>
#include <tuple>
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

/// Any number of lifetimes in 18 numbers. Summaries merge, and fit within 0.1% of `fit_weibull`.
struct LifetimeSummary {
  static constexpr std::size_t kShapes = 16;
  static constexpr double kLeastShape = 0.2;
  static constexpr double kMostShape = 5;

  /// Throws InputError unless 0 ≤ entry < exit.
  void add(const Lifetime& life);
  /// For a life that was added as still alive at this age.
  void add_death(double age);
  void merge(const LifetimeSummary& other);
  /// Leaves the fit as it is, and gives what is added later more say.
  void halve();
  /// As `fit_weibull`, for shapes between the two above.
  [[nodiscard]] WeibullFit fit() const;

  [[nodiscard]] bool valid() const;
  static auto fields(auto& self) { return std::tie(self.deaths, self.log_ages, self.exposure); }

  double deaths = 0;
  double log_ages = 0;           ///< Σ ln exit, over the deaths.
  std::vector<double> exposure;  ///< Σ (exit^k − entry^k) at each of the shapes k; empty with no lives.
};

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
