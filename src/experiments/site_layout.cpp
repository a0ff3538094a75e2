#include "experiments/site_layout.hpp"

#include <algorithm>
#include <cmath>

namespace hearsay::sim {
namespace {

constexpr double kWidth = 200;
constexpr double kLeastGap = 30;
constexpr std::size_t kRack = 20;

double gap(const std::pair<double, double>& a, const std::pair<double, double>& b) {
  return std::hypot(a.first - b.first, a.second - b.second);
}

}  // namespace

SiteLayout::SiteLayout(std::size_t nodes, std::size_t sites, double outlier_share, Random& random)
    : sites_(sites) {
  std::vector<double> reach;
  while (places_.size() < sites) {
    const std::pair place{random.between(0, kWidth), random.between(0, kWidth)};
    if (std::ranges::any_of(places_, [&](const auto& other) { return gap(place, other) < kLeastGap; }))
      continue;
    places_.push_back(place);
    reach.push_back((reach.empty() ? 0 : reach.back()) + std::pow(10, random.uniform()));
  }
  detours_.resize(sites * sites);
  for (double& detour : detours_) detour = random.between(1, 1.2);

  const auto settled = static_cast<std::size_t>(std::round(static_cast<double>(nodes) * (1 - outlier_share)));
  for (std::size_t node = 0; node < settled; ++node) {
    const double at = reach.back() * (static_cast<double>(node) + 0.5) / static_cast<double>(settled);
    nodes_.push_back({static_cast<std::size_t>(std::ranges::lower_bound(reach, at) - reach.begin()),
                      node / kRack, random.between(0.03, 0.12)});
  }
  while (nodes_.size() < nodes) {
    nodes_.push_back({places_.size(), 0, random.between(20, 100)});
    const double across = random.between(-kWidth / 2, 1.5 * kWidth);
    places_.emplace_back(across, random.between(-kWidth / 2, 1.5 * kWidth));
  }
  // Otherwise each site would be one arc of a simulated ring.
  for (std::size_t left = nodes; left > 1; --left) std::swap(nodes_[left - 1], nodes_[random.below(left)]);
}

double SiteLayout::round_trip(std::size_t from, std::size_t to) const {
  const Member& a = nodes_[from];
  const Member& b = nodes_[to];
  const auto [low, high] = std::minmax(a.place, b.place);
  const double detour = high < sites_ ? detours_[(low * sites_) + high] : 1;
  return (gap(places_[low], places_[high]) * detour) + a.access + b.access + (a.rack == b.rack ? 0 : 0.15);
}

}  // namespace hearsay::sim
