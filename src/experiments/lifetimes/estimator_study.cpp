#include <algorithm>
#include <cmath>

#include "core/random.hpp"
#include "experiments/study.hpp"
#include "hearsay/error.hpp"
#include "hearsay/weibull.hpp"

// The slides' comparison of ways to estimate a mean lifetime from a few samples.
namespace hearsay::sim {
namespace {

enum class Estimator : std::uint8_t { kRanksOfDead, kRanks, kLikelihood };

struct Setup {
  Setup(Fields fields, const std::string& algorithm)
      : estimator(
            static_cast<Estimator>(parse_choice(algorithm, "an algorithm", {"printed", "rank", "mle"}))),
        samples(fields.whole("samples", 10, 2, 1'000'000)),
        trials(fields.whole("trials", 4000, 1, 1'000'000)),
        least_shape(fields.number("shape_min", 1, 0.1, 100)),
        most_shape(fields.number("shape_max", 5, least_shape, 100)),
        alive(fields.number("alive", 0, 0, 0.99)) {
    fields.expect_no_more();
  }

  Estimator estimator;
  std::size_t samples;
  std::size_t trials;
  double least_shape;
  double most_shape;
  double alive;
};

double estimate_mean(Estimator estimator, std::vector<Lifetime> lifetimes) {
  if (estimator == Estimator::kRanksOfDead)
    std::erase_if(lifetimes, [](const Lifetime& life) { return !life.died; });
  return (estimator == Estimator::kLikelihood ? fit_weibull(lifetimes).weibull
                                              : fit_weibull_by_ranks(lifetimes))
      .mean();
}

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + (std::ssize(values) / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

Measurement run(const Setup& setup, std::uint64_t seed, const Study::Advance& advance) {
  Random random(seed);
  std::vector<double> errors;
  for (std::size_t trial = 0; trial < setup.trials; ++trial) {
    const Weibull truth{random.between(setup.least_shape, setup.most_shape)};
    const double end = truth.quantile(1 - setup.alive);
    std::vector<Lifetime> lifetimes(setup.samples);
    for (Lifetime& life : lifetimes) {
      const double length = truth.quantile(random.uniform());
      life = {std::min(length, end), length <= end};
    }
    advance(1 / static_cast<double>(setup.trials));
    try {
      errors.push_back(100 * ((estimate_mean(setup.estimator, lifetimes) / truth.mean()) - 1));
    } catch (const InputError&) {
      continue;
    }
  }
  Measurement result{
      {{"fitted", 100 * static_cast<double>(errors.size()) / static_cast<double>(setup.trials)}}};
  if (errors.empty()) return result;
  result.figures["bias"] = median_of(errors);
  for (double& error : errors) error = std::abs(error);
  result.figures["error"] = median_of(errors);
  return result;
}

}  // namespace

Study estimator_study() {
  return {.name = "estimators",
          .algorithms = {"printed", "rank", "mle"},
          .columns = {{"error", "ERROR %", "{:.1f}", "Median error of the mean lifetime, %"},
                      {"bias", "BIAS %", "{:+.1f}"},
                      {"fitted", "FITTED %", "{:.0f}"}},
          .note = "ERROR and BIAS are medians, over the trials that had deaths enough to fit.",
          .plan = Study::plan_with<Setup, run>};
}

}  // namespace hearsay::sim
