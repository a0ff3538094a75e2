#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace hearsay {

/// A weight in fixed point, with 64 bits on each side of the point. Sums of these do not depend on their
/// order, and a sum that would overflow sticks at `kTooHeavy`.
using Mass = __uint128_t;
inline constexpr Mass kUnitMass = Mass{1} << 64U;
inline constexpr Mass kTooHeavy = ~Mass{0};

constexpr Mass add_masses(Mass a, Mass b) { return a + b < a ? kTooHeavy : a + b; }
constexpr Mass mass_of(double weight) {
  return weight < 0x1p64 ? static_cast<Mass>(weight * 0x1p64) : kTooHeavy;
}
constexpr double weight_of(Mass mass) { return static_cast<double>(mass) * 0x1p-64; }
/// Whether a Mass holds the weight to four digits or more.
constexpr bool is_countable(double weight) { return weight >= 1e-15 && weight <= 1e18; }

/// The true quantile lies from `low` to `high`. A bound is infinite if the input's own bucket had none.
struct Quantile {
  double value = 0;
  double low = 0;
  double high = 0;
};

struct Bin {
  double low = 0;
  double high = 0;
  double share = 0;  ///< Of the total weight.
};

/// What a sketch knows: weights, each of which lies somewhere in a range. Ranges may overlap. Estimates take
/// each weight to be spread evenly over its range.
class Distribution {
 public:
  struct Piece {
    double low = 0;
    double high = 0;
    Mass mass = 0;
  };

  explicit Distribution(std::vector<Piece> pieces);

  /// The rest of these need a distribution that is not empty.
  [[nodiscard]] bool empty() const { return by_low_.empty(); }
  [[nodiscard]] double weight() const { return weight_of(total_); }
  [[nodiscard]] double min() const { return by_low_.front().low; }
  [[nodiscard]] double max() const { return highs_.back().at; }

  /// The smallest value whose cumulative weight reaches `q` times the total. `q` counts as the decimal that
  /// it was written as, to 12 places, so 0.07 of 100 values is the 7th.
  [[nodiscard]] Quantile quantile(double q) const;
  [[nodiscard]] std::vector<Bin> equal_width(std::size_t bins) const;
  [[nodiscard]] std::vector<Bin> equal_probability(std::size_t bins) const;

 private:
  struct Step {
    double at = 0;
    Mass reached = 0;
  };

  [[nodiscard]] Mass rank_of(double q) const;

  std::vector<Piece> by_low_;
  // The cumulative weight if all of it sat at the low ends, and at the high ends.
  std::vector<Step> lows_;
  std::vector<Step> highs_;
  Mass total_ = 0;
};

}  // namespace hearsay
