#include "node/rules/statistic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.hpp"
#include "hearsay/error.hpp"

namespace hearsay {
namespace {

// A short decimal as a ratio of whole numbers, so that counts compare with it exactly.
struct Fraction {
  explicit Fraction(double number) : part(number) {
    double scale = 1;
    for (int digits = 0; digits <= 9; ++digits, scale *= 10) {
      if (std::round(number * scale) / scale != number) continue;
      part = std::round(number * scale);
      whole = scale;
      return;
    }
  }

  double part;
  double whole = 1;
};

void require(bool holds, const char* complaint) {
  if (!holds) throw InputError(complaint);
}

std::optional<double> divide(double part, double whole) {
  const double quotient = part / whole;
  return std::isfinite(quotient) ? std::optional(quotient) : std::nullopt;
}

std::optional<double> root_mean(double squares, double weight) {
  const auto mean = divide(squares, weight);
  return mean ? std::optional(std::sqrt(*mean)) : std::nullopt;
}

class ModelError : public Statistic {
 public:
  using Statistic::Statistic;

  void score(const Row& row, Tally& tally) const override {
    tally.score += row.weight * row.error * row.error;
  }
};

class RSquared final : public ModelError {
 public:
  explicit RSquared(const Settings& settings) : ModelError(settings) {
    require(settings.threshold <= 1, "r2 is never above 1: write the threshold as a share, such as 0.6");
  }

  [[nodiscard]] double excess(const Tally& tally) const override {
    const double total = centred() ? tally.values.squares : tally.values.squares_about(0);
    return ((1 - settings().threshold) * total) - tally.score;
  }
  [[nodiscard]] std::optional<double> value(const Tally& tally,
                                            const ExponentialHistogram& /*unused*/) const override {
    return r_squared(tally.score, tally.values, settings().intercept);
  }
  // A feed stuck at a perfectly predicted value is a tie. The monitor must not pass that as healthy.
  [[nodiscard]] Boundary boundary() const override {
    return {.curvature = centred() ? 1 - settings().threshold : 0,
            .fires_above = settings().fires_above,
            .fires_on_tie = !settings().fires_above};
  }
  [[nodiscard]] bool breached(const Tally& tally) const override {
    return excess(tally) != 0 && Statistic::breached(tally);
  }
  [[nodiscard]] std::uint32_t evidence_needed() const override {
    return static_cast<std::uint32_t>(std::max<std::size_t>(settings().coefficients, 1) + 1);
  }
  [[nodiscard]] std::string_view obstacle(const Tally& tally, bool /*past_first_window*/) const override {
    return value(tally, {}) ? "" : "the target is constant, so r2 is undefined";
  }
  [[nodiscard]] bool needs_polling(bool /*past_first_window*/) const override {
    return settings().fires_above;
  }

 private:
  [[nodiscard]] bool centred() const { return settings().intercept == Intercept::kFitted; }
};

class RootMeanSquaredError final : public ModelError {
 public:
  explicit RootMeanSquaredError(const Settings& settings) : ModelError(settings) {
    require(settings.threshold >= 0, "rmse is never negative: give a threshold of 0 or more");
  }

  [[nodiscard]] double excess(const Tally& tally) const override {
    return tally.score - (settings().threshold * settings().threshold * tally.values.weight);
  }
  [[nodiscard]] std::optional<double> value(const Tally& tally,
                                            const ExponentialHistogram& /*unused*/) const override {
    return root_mean(tally.score, tally.values.weight);
  }
};

// The verdict counts the weight on each side of the threshold, so it is exact. Only the value is sketched.
class Percentile final : public Statistic {
 public:
  explicit Percentile(const Settings& settings) : Statistic(settings), share_(settings.percentile) {
    require(settings.percentile > 0 && settings.percentile <= 100,
            "a percentile lies above p0 and up to p100");
    share_.whole *= 100;
  }

  void score(const Row& row, Tally& tally) const override {
    (is_low(row.value) ? tally.base : tally.score) += row.weight;
  }
  // A bucket across the threshold counts toward firing, so the monitor never passes it as healthy.
  void score_bucket(const Bucket& bucket, Tally& tally) const override {
    const double least = bucket.excludes_low ? std::nextafter(bucket.low, bucket.high) : bucket.low;
    score({.value = settings().fires_above ? bucket.high : least, .weight = bucket.weight}, tally);
    if (is_low(least) != is_low(bucket.high)) tally.doubt += bucket.weight;
  }
  [[nodiscard]] std::string_view obstacle(const Tally& tally, bool /*past_first_window*/) const override {
    const double moved = settings().fires_above ? tally.doubt : -tally.doubt;
    return breached(tally) == breached({.score = tally.score - moved, .base = tally.base + moved})
               ? ""
               : "the percentile is in a client's bucket that has the threshold inside it; use a threshold "
                 "on "
                 "a bucket's edge, or finer buckets";
  }
  [[nodiscard]] double excess(const Tally& tally) const override {
    return (share_.part * tally.score) - ((share_.whole - share_.part) * tally.base);
  }
  [[nodiscard]] std::optional<double> value(const Tally& tally,
                                            const ExponentialHistogram& histogram) const override {
    const Distribution distribution = histogram.distribution();
    if (distribution.empty()) return std::nullopt;
    const double sketched = distribution.quantile(share_.part / share_.whole).value;
    return excess(tally) > 0 ? std::max(sketched, settings().threshold)
                             : std::min(sketched, settings().threshold);
  }
  [[nodiscard]] Boundary boundary() const override {
    return {.fires_above = settings().fires_above, .fires_on_tie = !settings().fires_above};
  }
  [[nodiscard]] FromBuckets from_buckets() const override { return FromBuckets::kBuckets; }
  [[nodiscard]] bool accepts(const Row& row) const override { return is_countable(row.weight); }

 private:
  [[nodiscard]] bool is_low(double value) const {
    return settings().fires_above ? value <= settings().threshold : value < settings().threshold;
  }

  Fraction share_;
};

class Mean final : public Statistic {
 public:
  using Statistic::Statistic;

  void score(const Row& row, Tally& tally) const override {
    tally.score += row.weight * (row.value - settings().threshold);
  }
  [[nodiscard]] double excess(const Tally& tally) const override { return tally.score; }
  [[nodiscard]] std::optional<double> value(const Tally& tally,
                                            const ExponentialHistogram& /*unused*/) const override {
    return tally.rows > 0 ? std::optional(tally.values.mean) : std::nullopt;
  }
  [[nodiscard]] FromBuckets from_buckets() const override { return FromBuckets::kMean; }
};

class StandardDeviation final : public Statistic {
 public:
  explicit StandardDeviation(const Settings& settings) : Statistic(settings) {
    require(settings.threshold >= 0, "stddev is never negative: give a threshold of 0 or more");
  }

  void score(const Row& /*row*/, Tally& /*tally*/) const override {}
  [[nodiscard]] double excess(const Tally& tally) const override {
    return tally.values.squares - (settings().threshold * settings().threshold * tally.values.weight);
  }
  [[nodiscard]] std::optional<double> value(const Tally& tally,
                                            const ExponentialHistogram& /*unused*/) const override {
    return root_mean(tally.values.squares, tally.values.weight);
  }
  [[nodiscard]] Boundary boundary() const override {
    return {.curvature = 1, .fires_above = settings().fires_above};
  }
  [[nodiscard]] std::uint32_t evidence_needed() const override { return 2; }
};

class Sum : public Statistic {
 public:
  using Statistic::Statistic;

  void score(const Row& row, Tally& tally) const override { tally.score += row.weight * row.value; }
  [[nodiscard]] double excess(const Tally& tally) const override { return tally.score; }
  [[nodiscard]] std::optional<double> value(const Tally& tally,
                                            const ExponentialHistogram& /*unused*/) const override {
    return tally.score;
  }
  [[nodiscard]] Boundary boundary() const override {
    return {.constant = -settings().threshold, .fires_above = settings().fires_above};
  }
  [[nodiscard]] FromBuckets from_buckets() const override { return FromBuckets::kMean; }
  // Once a whole window has gone by, no rows means zero.
  [[nodiscard]] std::uint64_t evidence(const Tally& tally, bool past_first_window) const override {
    return tally.rows + (past_first_window ? 1 : 0);
  }
};

class Count final : public Sum {
 public:
  using Sum::Sum;

  void score(const Row& row, Tally& tally) const override { tally.score += row.weight; }
};

class Ratio final : public Statistic {
 public:
  explicit Ratio(const Settings& settings) : Statistic(settings), threshold_(settings.threshold) {}

  void score(const Row& row, Tally& tally) const override {
    (row.is_denominator ? tally.base : tally.score) += row.weight * row.value;
  }
  [[nodiscard]] double excess(const Tally& tally) const override {
    return (threshold_.whole * tally.score) - (threshold_.part * tally.base);
  }
  [[nodiscard]] std::optional<double> value(const Tally& tally,
                                            const ExponentialHistogram& /*unused*/) const override {
    return divide(tally.score, tally.base);
  }
  [[nodiscard]] std::uint64_t evidence(const Tally& tally, bool /*past_first_window*/) const override {
    return tally.base > 0 ? 1 : 0;
  }
  [[nodiscard]] std::string_view obstacle(const Tally& tally, bool past_first_window) const override {
    return tally.values.weight > 0 || past_first_window ? ""
                                                        : "the numerator has no rows yet in its first window";
  }
  [[nodiscard]] bool needs_polling(bool past_first_window) const override { return !past_first_window; }
  [[nodiscard]] FromBuckets from_buckets() const override { return FromBuckets::kMean; }
  // A negative total would turn the comparison round.
  [[nodiscard]] bool accepts(const Row& row) const override { return !row.is_denominator || row.value >= 0; }

 private:
  Fraction threshold_;
};

template <class Kind>
std::unique_ptr<Statistic> make(const Statistic::Settings& settings) {
  return std::make_unique<Kind>(settings);
}

using enum StatisticKind::Arguments;
constexpr std::array<StatisticKind, 8> kKinds{{
    {"r2", kModel, make<RSquared>},
    {"rmse", kModel, make<RootMeanSquaredError>},
    {"p", kColumn, make<Percentile>},
    {"mean", kColumn, make<Mean>},
    {"stddev", kColumn, make<StandardDeviation>},
    {"sum", kColumn, make<Sum>},
    {"count", kNothing, make<Count>},
    {"ratio", kSecondStream, make<Ratio>},
}};

}  // namespace

Sums Statistic::sums(const Tally& tally) const {
  if (boundary().curvature == 0) return {.excess = excess(tally)};
  return {.excess = excess(tally), .weight = tally.values.weight, .mean = tally.values.mean};
}

const StatisticKind& statistic_named(std::string_view name) {
  const auto* kind = std::ranges::find(kKinds, name, &StatisticKind::name);
  if (kind != kKinds.end()) return *kind;
  std::vector<std::string> names;
  names.reserve(kKinds.size());
  for (const StatisticKind& known : kKinds) names.emplace_back(known.name == "p" ? "p50, p99.9" : known.name);
  throw InputError(
      fmt::format("unknown statistic {}: a rule starts with one of {}", quote(name), join(names)));
}

}  // namespace hearsay
