#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "core/rows.hpp"
#include "hearsay/histogram.hpp"
#include "hearsay/regression.hpp"
#include "stats/boundary.hpp"
#include "stats/tally.hpp"

namespace hearsay {

/// What a rule measures, bound to its threshold. A new kind of rule is a subclass and a row of the table,
/// both in statistic.cpp.
class Statistic {
 public:
  struct Settings {
    double threshold = 0;
    bool fires_above = false;
    double percentile = 0;
    Intercept intercept = Intercept::kFitted;
    std::size_t coefficients = 0;
  };

  struct Row {
    double value = 0;
    double error = 0;  ///< The model's, if the rule has one.
    double weight = 1;
    bool is_denominator = false;
  };

  /// What it can take from a client's histogram.
  enum class FromBuckets : std::uint8_t { kNothing, kMean, kBuckets };

  explicit Statistic(const Settings& settings) : settings_(settings) {}
  Statistic(const Statistic&) = delete;
  Statistic& operator=(const Statistic&) = delete;
  virtual ~Statistic() = default;

  /// Adds the row to the tally's `score` and `base`.
  virtual void score(const Row& row, Tally& tally) const = 0;
  virtual void score_bucket(const Bucket& /*bucket*/, Tally& /*tally*/) const {}
  /// Positive when the value is above the threshold, once the boundary's constant is added.
  [[nodiscard]] virtual double excess(const Tally& tally) const = 0;
  [[nodiscard]] virtual std::optional<double> value(const Tally& tally,
                                                    const ExponentialHistogram& histogram) const = 0;

  [[nodiscard]] virtual Boundary boundary() const { return {.fires_above = settings_.fires_above}; }
  [[nodiscard]] virtual bool breached(const Tally& tally) const {
    return boundary().breached(excess(tally) + boundary().constant);
  }
  /// A verdict needs `evidence_needed()` of this, added up over the fleet.
  [[nodiscard]] virtual std::uint64_t evidence(const Tally& tally, bool /*past_first_window*/) const {
    return tally.rows;
  }
  [[nodiscard]] virtual std::uint32_t evidence_needed() const { return 1; }
  /// Why there is no verdict although there is evidence; empty when there is one.
  [[nodiscard]] virtual std::string_view obstacle(const Tally& /*tally*/, bool /*past_first_window*/) const {
    return "";
  }
  /// Whether an obstacle can arise on the clear side of the boundary, where no monitor would see it.
  [[nodiscard]] virtual bool needs_polling(bool /*past_first_window*/) const { return false; }
  [[nodiscard]] virtual FromBuckets from_buckets() const { return FromBuckets::kNothing; }
  [[nodiscard]] virtual bool accepts(const Row& /*row*/) const { return true; }

  [[nodiscard]] bool needs_histogram() const { return from_buckets() == FromBuckets::kBuckets; }
  [[nodiscard]] Sums sums(const Tally& tally) const;
  [[nodiscard]] const Settings& settings() const { return settings_; }

 private:
  Settings settings_;
};

struct StatisticKind {
  enum class Arguments : std::uint8_t { kModel, kColumn, kNothing, kSecondStream };

  std::string_view name;
  Arguments arguments;
  /// Throws InputError for a threshold that the statistic cannot cross.
  std::unique_ptr<Statistic> (*make)(const Statistic::Settings&);
};

/// Every percentile goes by the name "p". Throws InputError for an unknown name.
const StatisticKind& statistic_named(std::string_view name);

}  // namespace hearsay
