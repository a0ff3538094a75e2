#include "experiments/quantiles/items.hpp"

#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <cmath>

namespace hearsay::sim {

std::vector<double> draw_items(Random& random, std::size_t count, double mean, double deviation) {
  boost::random::normal_distribution<double> normal(mean, deviation);
  std::vector<double> items;
  while (items.size() < count) {
    if (const double item = std::round(normal(random)); item >= 1 && item <= kSigma) items.push_back(item);
  }
  return items;
}

double rank_error(std::span<const double> sorted, double q, double value) {
  const auto ties = std::ranges::equal_range(sorted, value);
  const auto share = [&](auto place) {
    return static_cast<double>(place - sorted.begin()) / static_cast<double>(sorted.size());
  };
  return 100 * std::abs(q - std::clamp(q, share(ties.begin()), share(ties.end())));
}

double exact_quantile(std::span<const double> sorted, double q) {
  const double rank = std::ceil((q * static_cast<double>(sorted.size())) - 1e-6);
  return sorted[static_cast<std::size_t>(std::max(rank, 1.0)) - 1];
}

}  // namespace hearsay::sim
