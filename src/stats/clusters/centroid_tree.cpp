#include "stats/clusters/centroid_tree.hpp"

#include <bit>
#include <cmath>
#include <numeric>

namespace hearsay {
namespace {

constexpr std::size_t kLeafSize = 24;

}  // namespace

CentroidTree::CentroidTree(const Points& points)
    : slots_(points), slot_of_(points.size()), leaf_of_(points.size()), size_(points.size()) {
  std::iota(slot_of_.begin(), slot_of_.end(), 0);
  rebuild(slot_of_);
}

std::vector<std::uint32_t> CentroidTree::remaining() const {
  std::vector<std::uint32_t> centroids;
  for (const Leaf& leaf : leaves_)
    centroids.insert(centroids.end(), centroid_at_.begin() + leaf.begin, centroid_at_.begin() + leaf.end);
  return centroids;
}

void CentroidTree::rebuild(std::vector<std::uint32_t> centroids) {
  leaves_.assign(std::bit_ceil((size_ + kLeafSize - 1) / kLeafSize), {});
  bounds_.resize(4 * leaves_.size() * slots_.dimensions);
  Points placed{slots_.dimensions};
  placed.coordinates.reserve(size_ * slots_.dimensions);
  split(1, centroids, placed);
  slots_ = std::move(placed);
  centroid_at_ = std::move(centroids);
  for (std::uint32_t slot = 0; slot < size_; ++slot) slot_of_[centroid_at_[slot]] = slot;
}

void CentroidTree::split(std::uint32_t box, std::span<std::uint32_t> centroids, Points& placed) {
  const std::size_t dimensions = slots_.dimensions;
  const auto low = std::span(bounds_).subspan(2 * dimensions * box, dimensions);
  const auto high = std::span(bounds_).subspan((2 * dimensions * box) + dimensions, dimensions);
  std::ranges::fill(low, HUGE_VAL);
  std::ranges::fill(high, -HUGE_VAL);
  for (const std::uint32_t centroid : centroids) stretch(box, centre(centroid));

  if (box >= leaves_.size()) {
    const auto begin = static_cast<std::uint32_t>(placed.size());
    for (const std::uint32_t centroid : centroids) {
      placed.add(centre(centroid), weight(centroid));
      leaf_of_[centroid] = box;
    }
    leaves_[box - leaves_.size()] = {begin, static_cast<std::uint32_t>(placed.size())};
    return;
  }
  std::size_t widest = 0;
  for (std::size_t i = 1; i < dimensions; ++i) {
    if (high[i] - low[i] > high[widest] - low[widest]) widest = i;
  }
  std::ranges::nth_element(centroids, centroids.begin() + (std::ssize(centroids) / 2), {},
                           [&](std::uint32_t centroid) { return centre(centroid)[widest]; });
  split(2 * box, centroids.first(centroids.size() / 2), placed);
  split((2 * box) + 1, centroids.subspan(centroids.size() / 2), placed);
}

void CentroidTree::stretch(std::uint32_t box, std::span<const double> point) {
  double* low = &bounds_[2 * point.size() * box];
  for (std::size_t i = 0; i < point.size(); ++i) {
    low[i] = std::min(low[i], point[i]);
    low[point.size() + i] = std::max(low[point.size() + i], point[i]);
  }
}

void CentroidTree::merge(std::uint32_t kept, std::uint32_t gone) {
  const std::size_t dimensions = slots_.dimensions;
  const std::uint32_t into = slot_of_[kept];
  const std::uint32_t freed = slot_of_[gone];
  slots_.weights[into] += slots_.weights[freed];
  const double share = slots_.weights[freed] / slots_.weights[into];
  for (std::size_t i = 0; i < dimensions; ++i) {
    double& coordinate = slots_.coordinates[(into * dimensions) + i];
    coordinate += share * (slots_[freed][i] - coordinate);
  }
  for (std::uint32_t box = leaf_of_[kept]; box > 0; box /= 2) stretch(box, slots_[into]);

  const std::uint32_t last = --leaves_[leaf_of_[gone] - leaves_.size()].end;
  for (std::size_t i = 0; i < dimensions; ++i) slots_.coordinates[(freed * dimensions) + i] = slots_[last][i];
  slots_.weights[freed] = slots_.weights[last];
  centroid_at_[freed] = centroid_at_[last];
  slot_of_[centroid_at_[freed]] = freed;
  if (--size_ <= slots_.size() / 2 && leaves_.size() > 1) rebuild(remaining());
}

}  // namespace hearsay
