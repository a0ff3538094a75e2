#include "protocols/watch/dremo_rules.hpp"

#include <algorithm>
#include <cmath>

namespace hearsay {
namespace {

// The withheld average does not depend on how much is withheld, so halving for ever might never end.
constexpr int kHalvings = 8;
// The tangents cover this many standard deviations of the target.
constexpr double kReach = 3;

}  // namespace

std::vector<double> even_tangents(std::uint32_t count, double centre, double spread) {
  std::vector<double> tangents;
  tangents.reserve(count);
  for (std::uint32_t i = 0; i < count; ++i) {
    const double steps = std::ceil(i / 2.0) * (i % 2 == 0 ? -1 : 1);
    tangents.push_back(centre + (steps * 2 * kReach * spread / count));
  }
  return tangents;
}

std::vector<double> lemma_tangents(std::uint32_t count, double centre, double spread) {
  const double farthest = centre + std::copysign(kReach * spread, centre);
  std::vector<double> tangents;
  tangents.reserve(count);
  for (std::uint32_t l = 1; l <= count; ++l) tangents.push_back(2 * l * farthest / ((2 * count) + 1));
  std::ranges::sort(tangents, {},
                    [&](double tangent) { return std::pair(std::abs(tangent - centre), tangent); });
  return tangents;
}

std::optional<std::size_t> DremoRules::region_of(const Sums& sums) const {
  // Both sides of a linear rule are convex, and nothing is left over for a tie.
  if (boundary_.curvature == 0) return is_below(sums.excess) ? 1 : 0;
  if (sums.weight <= 0) return std::nullopt;
  if (!is_below(sums.excess)) return 0;
  for (std::size_t l = 0; l < tangents_.size(); ++l) {
    if (is_below(boundary_.about(tangents_[l], sums).excess)) return l + 1;
  }
  return std::nullopt;
}

// Theorem 4.1's condition, for an edge over which something is withheld.
bool DremoRules::suffices(const Sums& mine, const Sums& sent, const Sums& received,
                          std::size_t region) const {
  const Vector withheld = boundary_.about(mine.mean, mine) - boundary_.about(mine.mean, sent);
  return region_of(boundary_.pool(sent, received)) == region &&
         region_of(boundary_.sums_of(mine.mean, withheld)) == region;
}

std::optional<Sums> DremoRules::message(const Sums& mine, const Sums& sent, const Sums& received) const {
  // Comparing with the very value that was sent, not a difference with zero, is what lets floats come to
  // rest.
  if (mine == sent) return std::nullopt;
  const auto region = region_of(boundary_.pool(mine, received));
  if (!region) return mine;
  if (suffices(mine, sent, received, *region)) return std::nullopt;
  double withheld = 1;
  for (int halving = 0; halving < kHalvings; ++halving) {
    withheld /= 2;
    if (const Sums part = mine.times(1 - withheld); suffices(mine, part, received, *region)) return part;
  }
  return mine;
}

}  // namespace hearsay
