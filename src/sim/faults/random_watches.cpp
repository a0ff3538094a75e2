#include "sim/faults/random_watches.hpp"

#include <fmt/core.h>

#include <array>
#include <boost/random/normal_distribution.hpp>
#include <cmath>

namespace hearsay::sim {
namespace {

template <class T, std::size_t Size>
const T& pick(Random& random, const std::array<T, Size>& choices) {
  return choices.at(random.below(Size));
}

}  // namespace

RandomWatches::RandomWatches(Random& random)
    : random_(random), offset_(pick(random, std::array{0.0, 0.0, -20.0, 1e9})) {}

void RandomWatches::change_regime() {
  regime_ = random_.chance(0.5) ? random_.uniform() : std::round(random_.uniform());
}

RandomWatches::Definition RandomWatches::define(Algorithm algorithm) {
  struct Shape {
    const char* statistic;
    double low;
    double high;
  };
  constexpr std::array<Shape, 12> kShapes{{
      {"r2(data{}, y ~ a + b)", 0.2, 0.9},
      {"r2(data{}, y ~ a + b)", 0.2, 0.9},
      {"r2(data{}, y ~ a + b - 1)", 0.2, 0.9},
      {"r2(data{}, y, guess)", 0.2, 0.9},
      {"rmse(data{}, y ~ a + b)", 0.5, 3},
      {"p50(data{})", 0, 5},
      {"p99.9(data{})", 2, 9},
      {"mean(data{}, a)", -1, 1},
      {"stddev(data{}, y)", 1.5, 4},
      {"sum(data{})", 0, 300},
      {"count(data{})", 0, 150},
      {"ratio(data{{zone=z0}}, data{})", 0, 1},
  }};
  const Shape& shape = pick(random_, kShapes);
  const char* filter = pick(random_, std::array{"", "", "", "{zone=\"z1\"}", "{zone!=z2}"});
  const double step = shape.high > 4 ? 1 : 100;
  const double threshold = std::round(random_.between(shape.low, shape.high) * step) / step;

  Definition definition;
  WatchSpec& spec = definition.spec;
  spec.rule = fmt::format("{} {} {}", fmt::format(fmt::runtime(shape.statistic), filter),
                          random_.chance(0.5) ? '<' : '>', threshold);
  spec.rows = random_.chance(0.6) ? 1 + random_.below(40) : 0;
  spec.window = random_.chance(0.7) ? Duration(1h) : random_.between(2s, 20s);
  spec.pending_for = random_.chance(0.7) ? 0s : 3s;
  spec.by = random_.chance(0.25) ? "zone" : "";
  if (!spec.by.empty() && random_.chance(0.4)) spec.forget_after = 4s;
  spec.algorithm = algorithm;
  spec.tangents = {.count = 1 + static_cast<std::uint32_t>(random_.below(6)),
                   .by_lemma = random_.chance(0.3)};
  if (random_.chance(0.7)) spec.tangents.centre = offset_;
  if (const Rule rule = spec.compile(); rule.formula) {
    spec.refit = random_.chance(0.3);
    spec.refit_after = 1s;
    const bool has_intercept = rule.formula->intercept == Intercept::kFitted;
    if (random_.chance(0.7)) definition.model = {.intercept = has_intercept ? offset_ : 0, .slopes = {2, -1}};
  }
  return definition;
}

Rows RandomWatches::rows(std::size_t source) {
  Random traits(source);
  const double bias = traits.between(-1.0, 1.0);
  const double noise = traits.between(0.2, 1.2) * (1 + (2 * regime_));
  boost::random::normal_distribution<double> normal;
  Rows rows{.size = 1 + random_.below(random_.chance(0.5) ? 4 : 50)};
  const bool weighted = random_.chance(0.2);
  for (std::size_t row = 0; row < rows.size; ++row) {
    const double a = bias + normal(random_) + regime_ - 0.5;
    const double b = normal(random_);
    rows.numbers["a"].push_back(random_.chance(0.02) ? kMissing : a);
    rows.numbers["b"].push_back(b);
    rows.numbers["guess"].push_back(offset_ + (2 * a) - b);
    rows.numbers["y"].push_back(offset_ + (2 * a) - b + (noise * normal(random_)));
    // Whole numbers, so that counts and sums land exactly on thresholds.
    rows.numbers["value"].push_back(std::floor(std::abs(normal(random_)) * (1 + (4 * regime_))));
    rows.labels["zone"].push_back(fmt::format("z{}", (source + random_.below(2)) % 3));
    if (weighted) rows.weights.push_back(static_cast<double>(1 + random_.below(10)));
  }
  return rows;
}

}  // namespace hearsay::sim
