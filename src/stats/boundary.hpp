#pragma once

#include <cstdint>
#include <tuple>

namespace hearsay {

/// A set of rows, as far as one rule's threshold is concerned. The rule's statistic is above its threshold
/// exactly when `excess` is positive. Rules that are linear in the rows leave the other two at zero.
struct Sums {
  double excess = 0;
  double weight = 0;
  double mean = 0;

  [[nodiscard]] Sums times(double factor) const { return {excess * factor, weight * factor, mean}; }

  bool operator==(const Sums&) const = default;
  [[nodiscard]] bool valid() const { return weight >= 0; }
  static auto fields(auto& self) { return std::tie(self.excess, self.weight, self.mean); }
};

/// Sums measured from a fixed centre, where they are plain vectors and can be subtracted.
struct Vector {
  double excess = 0;  ///< With the variance taken about the centre: never below the true excess.
  double weight = 0;
  double offset = 0;  ///< Weight times the mean's distance from the centre.

  Vector operator+(const Vector& v) const {
    return {excess + v.excess, weight + v.weight, offset + v.offset};
  }
  Vector operator*(double factor) const { return {excess * factor, weight * factor, offset * factor}; }
  Vector operator-(const Vector& v) const { return *this + (v * -1); }
};

/// The geometry of a rule. Pooling two sets of rows adds their excesses, plus `curvature` times the variance
/// between their means. So the excess is concave, and the side above the threshold is convex: the DReMo
/// paper's parabola.
struct Boundary {
  double curvature = 0;
  double constant = 0;  ///< Added once to the fleet's excess, by the root.
  bool fires_above = false;
  bool fires_on_tie = false;

  [[nodiscard]] bool breached(double excess) const {
    return excess == 0 ? fires_on_tie : (excess > 0) == fires_above;
  }

  [[nodiscard]] Sums pool(const Sums& a, const Sums& b) const {
    if (b.weight == 0) return {a.excess + b.excess, a.weight, a.mean};
    const double shift = b.mean - a.mean;
    const double share = b.weight / (a.weight + b.weight);
    return {a.excess + b.excess + (curvature * a.weight * share * shift * shift), a.weight + b.weight,
            a.weight == 0 ? b.mean : a.mean + (share * shift)};
  }

  [[nodiscard]] Vector about(double centre, const Sums& sums) const {
    const double offset = sums.weight * (sums.mean - centre);
    return {sums.excess + (curvature * offset * (sums.mean - centre)), sums.weight, offset};
  }

  /// The inverse of `about`. The vector's weight must be positive, or zero with no offset.
  [[nodiscard]] Sums sums_of(double centre, const Vector& vector) const {
    if (vector.weight == 0) return {.excess = vector.excess};
    const double shift = vector.offset / vector.weight;
    return {vector.excess - (curvature * vector.offset * shift), vector.weight, centre + shift};
  }

  /// Whether the vector lies in the closed convex cone above the threshold.
  [[nodiscard]] bool above(const Vector& vector) const {
    if (vector.weight < 0 || (vector.weight == 0 && vector.offset != 0)) return false;
    return sums_of(0, vector).excess >= 0;
  }
};

}  // namespace hearsay
