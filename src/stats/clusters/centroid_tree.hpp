#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "stats/clusters/points.hpp"

namespace hearsay {

/// A k-d tree of centroids that merge. A merged centroid stays in its leaf and stretches the boxes above it,
/// and the tree is built anew each time half are gone. Centroids keep the numbers of the points that they
/// began as.
class CentroidTree {
 public:
  struct Match {
    double cost = std::numeric_limits<double>::infinity();
    std::uint32_t other = 0;
  };

  explicit CentroidTree(const Points& points);

  /// The other centroid of least cost. `cost.at_least(squared distance)` must not fall as the distance grows,
  /// nor be above `cost.of(squared distance, the other's weight)`.
  template <class Cost>
  [[nodiscard]] Match cheapest(std::uint32_t centroid, const Cost& cost) const {
    Match best;
    const std::uint32_t slot = slot_of_[centroid];
    std::uint32_t box = leaf_of_[centroid];
    // From its own leaf upward, since a good first match prunes the rest.
    search(box, slot, cost, best);
    for (; box > 1; box /= 2) {
      if (cost.at_least(squared_gap(box ^ 1U, slot)) < best.cost) search(box ^ 1U, slot, cost, best);
    }
    return best;
  }

  void merge(std::uint32_t kept, std::uint32_t gone);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] double weight(std::uint32_t centroid) const { return slots_.weights[slot_of_[centroid]]; }
  [[nodiscard]] std::span<const double> centre(std::uint32_t centroid) const {
    return slots_[slot_of_[centroid]];
  }
  /// The centroids that are left, with near ones together.
  [[nodiscard]] std::vector<std::uint32_t> remaining() const;

 private:
  struct Leaf {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
  };

  template <class Cost>
  void search(std::uint32_t box, std::uint32_t slot, const Cost& cost, Match& best) const {
    if (box < leaves_.size()) {
      std::pair nearer(squared_gap(2 * box, slot), 2 * box);
      std::pair farther(squared_gap((2 * box) + 1, slot), (2 * box) + 1);
      if (farther < nearer) std::swap(nearer, farther);
      if (cost.at_least(nearer.first) < best.cost) search(nearer.second, slot, cost, best);
      if (cost.at_least(farther.first) < best.cost) search(farther.second, slot, cost, best);
      return;
    }
    const Leaf& leaf = leaves_[box - leaves_.size()];
    for (std::uint32_t other = leaf.begin; other < leaf.end; ++other) {
      const double squares = squared_distance(slots_[slot].data(), slots_[other].data(), slots_.dimensions);
      if (other == slot || cost.at_least(squares) >= best.cost) continue;
      if (const double price = cost.of(squares, slots_.weights[other]); price < best.cost)
        best = {price, centroid_at_[other]};
    }
  }

  [[nodiscard]] double squared_gap(std::uint32_t box, std::uint32_t slot) const {
    const std::size_t dimensions = slots_.dimensions;
    const double* point = slots_[slot].data();
    const double* low = &bounds_[2 * dimensions * box];
    double squares = 0;
    for (std::size_t i = 0; i < dimensions; ++i) {
      const double gap = point[i] - std::min(std::max(point[i], low[i]), low[dimensions + i]);
      squares += gap * gap;
    }
    return squares;
  }

  void rebuild(std::vector<std::uint32_t> centroids);
  void split(std::uint32_t box, std::span<std::uint32_t> centroids, Points& placed);
  void stretch(std::uint32_t box, std::span<const double> point);

  Points slots_;  // Leaf after leaf.
  std::vector<std::uint32_t> centroid_at_;
  std::vector<std::uint32_t> slot_of_;
  std::vector<std::uint32_t> leaf_of_;
  // Box 1 is the root, the halves of box n are 2n and 2n + 1, and the leaves are the last half of them.
  std::vector<Leaf> leaves_;
  std::vector<double> bounds_;  // For each box, its lows and then its highs.
  std::size_t size_;
};

}  // namespace hearsay
