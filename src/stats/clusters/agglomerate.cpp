#include <cmath>
#include <numeric>
#include <queue>

#include "stats/clusters/centroid_tree.hpp"

namespace hearsay {
namespace {

struct SquaredDistance {
  [[nodiscard]] static double at_least(double squares) { return squares; }
  [[nodiscard]] static double of(double squares, double /*weight*/) { return squares; }
};

struct AddedVariance {
  [[nodiscard]] double at_least(double squares) const { return of(squares, least_weight); }
  [[nodiscard]] double of(double squares, double weight) const {
    return squares * own_weight * weight / (own_weight + weight);
  }

  double own_weight;
  double least_weight;
};

class BalancedCost {
 public:
  BalancedCost(const Balance& balance, double diameter, double total, std::size_t k, double own_weight)
      : balance_(balance),
        diameter_(diameter),
        total_(total),
        excess_((own_weight / total) - (1 / static_cast<double>(k))),
        least_(penalty(0)) {}

  [[nodiscard]] double at_least(double squares) const { return (std::sqrt(squares) / diameter_) + least_; }
  [[nodiscard]] double of(double squares, double weight) const {
    return (std::sqrt(squares) / diameter_) + penalty(weight);
  }

 private:
  [[nodiscard]] double penalty(double weight) const {
    return balance_.strength / (1 + std::exp(-balance_.sharpness * (excess_ + (weight / total_))));
  }

  Balance balance_;
  double diameter_;
  double total_;
  double excess_;
  double least_;
};

// Each cluster offers its cheapest merge, and looks again only when that offer comes up and has gone stale.
// Of any two clusters the younger has seen the older, so no merge is cheaper than the first offer in the
// queue.
template <class CostFor>
Clusters merge_cheapest(const Points& points, std::size_t most, double worth, const CostFor& cost_for) {
  struct Offer {
    double cost = 0;
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    std::uint32_t made_at = 0;

    bool operator<(const Offer& other) const {
      return std::pair(cost, from) > std::pair(other.cost, other.from);
    }
  };
  if (points.size() == 0) return {.centres = points};
  CentroidTree tree(points);
  std::uint32_t merges = 0;
  std::vector<std::uint32_t> changed_at(points.size());
  std::vector<std::uint32_t> merged_into(points.size());
  std::iota(merged_into.begin(), merged_into.end(), 0);
  std::priority_queue<Offer> offers;
  const auto offer_from = [&](std::uint32_t cluster) {
    const CentroidTree::Match match = tree.cheapest(cluster, cost_for(tree.weight(cluster)));
    if (std::isfinite(match.cost)) offers.push({match.cost, cluster, match.other, merges});
  };
  for (const std::uint32_t cluster : tree.remaining()) offer_from(cluster);

  while (!offers.empty() && (tree.size() > most || offers.top().cost < worth)) {
    const Offer offer = offers.top();
    offers.pop();
    if (changed_at[offer.from] > offer.made_at) continue;
    if (changed_at[offer.to] > offer.made_at) {
      offer_from(offer.from);
      continue;
    }
    const bool from_is_heavier = tree.weight(offer.from) >= tree.weight(offer.to);
    const std::uint32_t kept = from_is_heavier ? offer.from : offer.to;
    const std::uint32_t gone = from_is_heavier ? offer.to : offer.from;
    tree.merge(kept, gone);
    merged_into[gone] = kept;
    changed_at[kept] = changed_at[gone] = ++merges;
    offer_from(kept);
  }

  Clusters clusters{.labels = std::vector<std::uint32_t>(points.size())};
  for (std::uint32_t point = 0; point < points.size(); ++point) {
    if (merged_into[point] != point) continue;
    clusters.labels[point] = static_cast<std::uint32_t>(clusters.centres.size());
    clusters.centres.add(tree.centre(point), tree.weight(point));
  }
  for (std::uint32_t point = 0; point < points.size(); ++point) {
    std::uint32_t root = point;
    while (merged_into[root] != root) root = merged_into[root];
    clusters.labels[point] = clusters.labels[root];
  }
  return heaviest_first(clusters);
}

}  // namespace

Clusters agglomerate(const Points& points, std::size_t most, double theta) {
  return merge_cheapest(points, most, theta * theta, [](double /*weight*/) { return SquaredDistance(); });
}

Clusters agglomerate_by_variance(const Points& points, std::size_t most) {
  const double least = points.size() == 0 ? 0 : std::ranges::min(points.weights);
  return merge_cheapest(points, most, 0, [least](double weight) { return AddedVariance{weight, least}; });
}

Clusters agglomerate_balanced(const Points& points, std::size_t k, double diameter, const Balance& balance) {
  return merge_cheapest(points, k, 0, [&, total = points.total_weight()](double weight) {
    return BalancedCost(balance, diameter > 0 ? diameter : 1, total, k, weight);
  });
}

Clusters two_stage(const Points& points, const TwoStage& settings) {
  Clusters fine = agglomerate(points, settings.m * settings.k);
  Clusters coarse = agglomerate(fine.centres, fine.centres.size(), settings.theta);
  // The slides' code has >, which can merge two clusters when there are exactly k.
  coarse = coarse.centres.size() >= settings.k
               ? heaviest_first(coarse, settings.k)
               : agglomerate_balanced(fine.centres, settings.k, settings.diameter, settings.balance);
  for (std::uint32_t& label : fine.labels) label = coarse.labels[label];
  return {std::move(coarse.centres), std::move(fine.labels)};
}

}  // namespace hearsay
