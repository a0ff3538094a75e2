#include "hearsay/weibull.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/math/special_functions/digamma.hpp>
#include <cmath>

#include "core/text.hpp"
#include "hearsay/error.hpp"
#include "hearsay/regression.hpp"

namespace hearsay {
namespace {

constexpr double kLeastShape = 0.01;
constexpr double kMostShape = 1e6;
constexpr double kNormal95 = 1.959963984540054;

[[noreturn]] void not_enough(std::string_view cause) {
  throw InputError(fmt::format("not enough data: {}", cause));
}

std::size_t count_deaths(std::span<const Lifetime> lifetimes) {
  std::size_t deaths = 0;
  for (const Lifetime& life : lifetimes) {
    const bool is_sound = life.entry >= 0 && life.entry < life.exit && std::isfinite(life.exit);
    if (!is_sound)
      throw InputError(fmt::format("a lifetime cannot run from the age {} to {}", life.entry, life.exit));
    deaths += life.died ? 1 : 0;
  }
  if (deaths < 2)
    not_enough(fmt::format("{} among {}, and a fit needs two", count_of(deaths, "death"),
                           count_of(lifetimes.size(), "lifetime")));
  return deaths;
}

// For a given shape k the best scale has a closed form in S(k) = Σ (exit^k − entry^k), and what is left of
// the likelihood is concave in k. Times are over the longest, so no power overflows.
class Profile {
 public:
  struct Point {
    double shape = 0;
    double log_sum = 0;    // ln S
    double sum_slope = 0;  // Its derivative.
    double slope = 0;      // Of the likelihood, for each death.
    double curvature = 0;
  };

  explicit Profile(std::span<const Lifetime> lifetimes)
      : deaths(static_cast<double>(count_deaths(lifetimes))),
        unit(std::ranges::max(lifetimes, {}, &Lifetime::exit).exit) {
    exits_.reserve(lifetimes.size());
    for (const Lifetime& life : lifetimes) {
      exits_.push_back(std::log(life.exit / unit));
      if (life.entry > 0) entries_.push_back(std::log(life.entry / unit));
      if (life.died) mean_log_death += exits_.back() / deaths;
    }
  }

  [[nodiscard]] Point at(double shape) const {
    double sum = 0;
    double first = 0;
    double second = 0;
    for (const auto& [logs, sign] : {std::pair(&exits_, 1.0), std::pair(&entries_, -1.0)}) {
      for (const double log : *logs) {
        const double power = sign * std::exp(shape * log);
        sum += power;
        first += power * log;
        second += power * log * log;
      }
    }
    const double sum_slope = first / sum;
    return {shape, std::log(sum), sum_slope, (1 / shape) - sum_slope + mean_log_death,
            (sum_slope * sum_slope) - (second / sum) - (1 / (shape * shape))};
  }

  // Newton's method on the shape's logarithm, kept within a bracket.
  [[nodiscard]] Point peak() const {
    double low = kLeastShape;
    double high = kMostShape;
    for (Point point = at(1); high > low * (1 + 1e-12);) {
      (point.slope > 0 ? low : high) = point.shape;
      const double step = -point.slope / (point.curvature * point.shape);
      if (std::abs(step) < 1e-9 && point.curvature < 0) return point;
      const double next = point.shape * std::exp(std::clamp(step, -1.5, 1.5));
      point = at(next > low && next < high && std::abs(step) > 1e-9 ? next : std::sqrt(low * high));
    }
    not_enough(low > 1 ? "the deaths all come at one age, and nothing outlives them"
                       : "too few were watched while young to say how deaths fall with age");
  }

  double deaths;
  double unit;
  double mean_log_death = 0;

 private:
  std::vector<double> exits_;
  std::vector<double> entries_;
};

WeibullFit::Interval about(double estimate, double log_variance) {
  const double factor = std::exp(kNormal95 * std::sqrt(log_variance));
  return {estimate / factor, estimate * factor};
}

}  // namespace

double Weibull::pdf(double time) const {
  if (time < location) return 0;
  const double age = (time - location) / scale;
  return shape / scale * std::pow(age, shape - 1) * std::exp(-std::pow(age, shape));
}

double Weibull::cdf(double time) const {
  return time < location ? 0 : -std::expm1(-std::pow((time - location) / scale, shape));
}

double Weibull::quantile(double share) const {
  return location + (scale * std::pow(-std::log1p(-share), 1 / shape));
}

double Weibull::mean() const { return location + (scale * std::tgamma(1 + (1 / shape))); }

WeibullFit fit_weibull(std::span<const Lifetime> lifetimes) {
  const Profile profile(lifetimes);
  const Profile::Point peak = profile.peak();
  const double k = peak.shape;
  const double deaths = profile.deaths;
  const double log_scale = (peak.log_sum - std::log(deaths)) / k;
  const Weibull weibull{k, profile.unit * std::exp(log_scale)};
  if (!std::isnormal(weibull.scale) || !std::isfinite(weibull.mean()))
    not_enough("the deaths are too few for so many survivors");

  // The logarithms of scale and mean vary with the shape, and with the number of deaths at a given shape.
  const double shape_variance = -1 / (deaths * peak.curvature);
  const auto variance = [&](double slope) {
    return (slope * slope * shape_variance) + (1 / (deaths * k * k));
  };
  const double scale_slope = (peak.sum_slope - log_scale) / k;
  return {
      .weibull = weibull,
      .log_likelihood =
          deaths * (std::log(k / profile.unit) - (k * log_scale) + ((k - 1) * profile.mean_log_death) - 1),
      .shape = about(k, shape_variance / (k * k)),
      .scale = about(weibull.scale, variance(scale_slope)),
      .mean = about(weibull.mean(), variance(scale_slope - (boost::math::digamma(1 + (1 / k)) / (k * k))))};
}

std::vector<PlotPoint> probability_plot(std::span<const Lifetime> lifetimes) {
  std::vector<PlotPoint> points;
  points.reserve(count_deaths(lifetimes));
  std::vector<Lifetime> by_exit(lifetimes.begin(), lifetimes.end());
  std::ranges::sort(by_exit, {}, [](const Lifetime& life) { return std::pair(life.exit, !life.died); });
  std::vector<double> entries(lifetimes.size());
  std::ranges::transform(lifetimes, entries.begin(), &Lifetime::entry);
  std::ranges::sort(entries);

  // Johnson's adjusted ranks, which are 1, 2, 3… when all have died.
  const auto count = static_cast<double>(lifetimes.size());
  double surviving = 1;
  for (std::size_t gone = 0; gone < by_exit.size(); ++gone) {
    if (!by_exit[gone].died) continue;
    const auto entered =
        static_cast<std::size_t>(std::ranges::lower_bound(entries, by_exit[gone].exit) - entries.begin());
    surviving *= 1 - (1 / static_cast<double>(entered - gone + 1));
    const double rank = std::min((count + 1) * (1 - surviving), count);
    points.push_back({std::log(by_exit[gone].exit), std::log(-std::log1p(-(rank - 0.3) / (count + 0.4)))});
  }
  return points;
}

Weibull fit_weibull_by_ranks(std::span<const Lifetime> lifetimes) {
  const std::vector<PlotPoint> points = probability_plot(lifetimes);
  std::vector<double> rows;
  rows.reserve(2 * points.size());
  for (const PlotPoint& point : points) rows.insert(rows.end(), {point.log_time, point.log_hazard});
  RegressionSummary summary(1);
  summary.add(rows, std::vector(points.size(), 1.0));
  const LinearModel line = summary.fit(Intercept::kFitted).model;
  const Weibull weibull{line.slopes.front(), std::exp(-line.intercept / line.slopes.front())};
  if (!(weibull.shape >= kLeastShape) || !std::isnormal(weibull.scale) || !std::isfinite(weibull.mean()))
    not_enough("the deaths do not lie along a rising line");
  return weibull;
}

}  // namespace hearsay
