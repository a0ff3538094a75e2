#include "hearsay/weibull.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/math/interpolators/barycentric_rational.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/version.hpp>
#include <cmath>
#include <functional>

#include "core/text.hpp"
#include "hearsay/error.hpp"
#include "hearsay/regression.hpp"

namespace hearsay {
namespace {

#if BOOST_VERSION >= 107700
using Curve = boost::math::interpolators::barycentric_rational<double>;
#else
using Curve = boost::math::barycentric_rational<double>;
#endif

constexpr double kLeastShape = 0.01;
constexpr double kMostShape = 1e6;
constexpr double kNormal95 = 1.959963984540054;

[[noreturn]] void not_enough(std::string_view cause) {
  throw InputError(fmt::format("not enough data: {}", cause));
}

void check(const Lifetime& life) {
  const bool is_sound = life.entry >= 0 && life.entry < life.exit && std::isfinite(life.exit);
  if (!is_sound)
    throw InputError(fmt::format("a lifetime cannot run from the age {} to {}", life.entry, life.exit));
}

std::size_t count_deaths(std::span<const Lifetime> lifetimes) {
  std::size_t deaths = 0;
  for (const Lifetime& life : lifetimes) {
    check(life);
    deaths += life.died ? 1 : 0;
  }
  if (deaths < 2)
    not_enough(fmt::format("{} among {}, and a fit needs two", count_of(deaths, "death"),
                           count_of(lifetimes.size(), "lifetime")));
  return deaths;
}

// ln S(k) and its first two derivatives, where S(k) = Σ (exit^k − entry^k).
struct LogSum {
  double value = 0;
  double slope = 0;
  double curvature = 0;
};

// For a given shape k the best scale has a closed form in S(k), and what is left of the likelihood is concave
// in k.
struct Likelihood {
  struct Point {
    double shape = 0;
    LogSum sum;
    double slope = 0;  // Of the likelihood, for each death.
    double curvature = 0;
  };

  [[nodiscard]] Point at(double shape) const {
    const LogSum sum = log_sum(shape);
    return {shape, sum, (1 / shape) - sum.slope + mean_log_death, -sum.curvature - (1 / (shape * shape))};
  }

  // Newton's method on the shape's logarithm, kept within a bracket.
  [[nodiscard]] Point peak(double low, double high) const {
    for (Point point = at(1); high > low * (1 + 1e-12);) {
      (point.slope > 0 ? low : high) = point.shape;
      const double step = -point.slope / (point.curvature * point.shape);
      if (std::abs(step) < 1e-9 && point.curvature < 0) return point;
      const double next = point.shape * std::exp(std::clamp(step, -1.5, 1.5));
      point = at(next > low && next < high && std::abs(step) > 1e-9 ? next : std::sqrt(low * high));
    }
    not_enough(low > 1 ? "the deaths all come at about one age, and nothing outlives them"
                       : "too few were watched while young to say how deaths fall with age");
  }

  double deaths = 0;
  double unit = 1;  // Of every time in here.
  double mean_log_death = 0;
  std::function<LogSum(double shape)> log_sum;
};

// Times are over the longest, so no power overflows.
Likelihood likelihood_of(std::span<const Lifetime> lifetimes) {
  Likelihood likelihood{.deaths = static_cast<double>(count_deaths(lifetimes)),
                        .unit = std::ranges::max(lifetimes, {}, &Lifetime::exit).exit};
  std::vector<double> exits;
  std::vector<double> entries;
  exits.reserve(lifetimes.size());
  for (const Lifetime& life : lifetimes) {
    exits.push_back(std::log(life.exit / likelihood.unit));
    if (life.entry > 0) entries.push_back(std::log(life.entry / likelihood.unit));
    if (life.died) likelihood.mean_log_death += exits.back() / likelihood.deaths;
  }
  likelihood.log_sum = [exits = std::move(exits), entries = std::move(entries)](double shape) {
    double sum = 0;
    double first = 0;
    double second = 0;
    for (const auto& [logs, sign] : {std::pair(&exits, 1.0), std::pair(&entries, -1.0)}) {
      for (const double log : *logs) {
        const double power = sign * std::exp(shape * log);
        sum += power;
        first += power * log;
        second += power * log * log;
      }
    }
    return LogSum{std::log(sum), first / sum, (second / sum) - (first * first / (sum * sum))};
  };
  return likelihood;
}

double summary_shape(std::size_t place) {
  using Summary = LifetimeSummary;
  return Summary::kLeastShape * std::pow(Summary::kMostShape / Summary::kLeastShape,
                                         static_cast<double>(place) / (Summary::kShapes - 1));
}

// ln(S(k)/k) is nearly a line in k, so it interpolates well.
Likelihood likelihood_of(const LifetimeSummary& summary) {
  std::vector<double> shapes;
  std::vector<double> logs;
  for (const double sum : summary.exposure) {
    shapes.push_back(summary_shape(shapes.size()));
    logs.push_back(std::log(sum / shapes.back()));
  }
  const Curve curve(std::move(shapes), std::move(logs));
  return {.deaths = summary.deaths,
          .mean_log_death = summary.log_ages / summary.deaths,
          .log_sum = [curve](double k) {
            const double step = k / 1000;
            const double before = curve(k - step);
            const double after = curve(k + step);
            return LogSum{curve(k) + std::log(k), ((after - before) / (2 * step)) + (1 / k),
                          ((before - (2 * curve(k)) + after) / (step * step)) - (1 / (k * k))};
          }};
}

WeibullFit::Interval about(double estimate, double log_variance) {
  const double factor = std::exp(kNormal95 * std::sqrt(log_variance));
  return {estimate / factor, estimate * factor};
}

WeibullFit fit_between(const Likelihood& profile, double least_shape, double most_shape) {
  const Likelihood::Point peak = profile.peak(least_shape, most_shape);
  const double k = peak.shape;
  const double deaths = profile.deaths;
  const double log_scale = (peak.sum.value - std::log(deaths)) / k;
  const Weibull weibull{k, profile.unit * std::exp(log_scale)};
  if (!std::isnormal(weibull.scale) || !std::isfinite(weibull.mean()))
    not_enough("the deaths are too few for so many survivors");

  // The logarithms of scale and mean vary with the shape, and with the number of deaths at a given shape.
  const double shape_variance = -1 / (deaths * peak.curvature);
  const auto variance = [&](double slope) {
    return (slope * slope * shape_variance) + (1 / (deaths * k * k));
  };
  const double scale_slope = (peak.sum.slope - log_scale) / k;
  return {
      .weibull = weibull,
      .log_likelihood =
          deaths * (std::log(k / profile.unit) - (k * log_scale) + ((k - 1) * profile.mean_log_death) - 1),
      .shape = about(k, shape_variance / (k * k)),
      .scale = about(weibull.scale, variance(scale_slope)),
      .mean = about(weibull.mean(), variance(scale_slope - (boost::math::digamma(1 + (1 / k)) / (k * k))))};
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
  return fit_between(likelihood_of(lifetimes), kLeastShape, kMostShape);
}

void LifetimeSummary::add(const Lifetime& life) {
  check(life);
  exposure.resize(kShapes);
  for (std::size_t place = 0; place < kShapes; ++place) {
    const double shape = summary_shape(place);
    exposure[place] -= std::pow(life.exit, shape) * std::expm1(shape * std::log(life.entry / life.exit));
  }
  if (life.died) add_death(life.exit);
}

void LifetimeSummary::add_death(double age) {
  ++deaths;
  log_ages += std::log(age);
}

void LifetimeSummary::merge(const LifetimeSummary& other) {
  deaths += other.deaths;
  log_ages += other.log_ages;
  exposure.resize(std::max(exposure.size(), other.exposure.size()));
  std::ranges::transform(other.exposure, exposure, exposure.begin(), std::plus());
}

void LifetimeSummary::halve() {
  deaths /= 2;
  log_ages /= 2;
  for (double& sum : exposure) sum /= 2;
}

WeibullFit LifetimeSummary::fit() const {
  if (deaths < 2 || exposure.empty())
    not_enough(fmt::format("{} so far, and a fit needs two", count_of(std::llround(deaths), "death")));
  return fit_between(likelihood_of(*this), kLeastShape, kMostShape);
}

bool LifetimeSummary::valid() const {
  return deaths >= 0 && (exposure.empty() || (exposure.size() == kShapes && std::ranges::min(exposure) > 0));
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
