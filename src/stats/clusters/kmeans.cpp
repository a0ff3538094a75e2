#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/prefetch.hpp"
#include "core/random.hpp"
#include "stats/clusters/points.hpp"
#include "stats/clusters/screen.hpp"

namespace hearsay {
namespace {

constexpr int kStarts = 10;
// Starts are compared on a sample, which settles all but the last digits.
constexpr std::size_t kLeastSample = 20'000;

std::uint32_t nearest_centre(const double* point, const Points& centres) {
  std::pair<double, std::uint32_t> nearest(HUGE_VAL, 0);
  for (std::uint32_t centre = 0; centre < centres.size(); ++centre)
    nearest =
        std::min(nearest, {squared_distance(point, centres[centre].data(), centres.dimensions), centre});
  return nearest.second;
}

// Labels the points, and adds each to its centre's weighted sums, which are followed by its weight. A number
// of dimensions that is known when compiling lets the short loops unroll.
template <class Dimensions>
bool assign(const Points& points, Dimensions dimensions, const Points& centres, std::uint32_t* labels,
            double* sums) {
  constexpr std::size_t kBlock = CentreScreen::kBlock;
  CentreScreen screen(points, centres);
  std::uint32_t changes = 0;
  for (std::size_t first = 0; first < points.size(); first += kBlock) {
    const std::size_t count = std::min(kBlock, points.size() - first);
    const CentreScreen::Nearest nearest = screen.find(first);
    const double* point = points[first].data();
    // The screen reads a block at once, and would wait on memory.
    const std::size_t ahead = first + (3 * kBlock) <= points.size() ? 2 * kBlock * dimensions : 0;
    for (std::size_t i = 0; i < count; ++i, point += dimensions) {
      for (std::size_t line = 0; line < dimensions; line += 8) prefetch(point + ahead + line);
      const std::uint32_t label =
          nearest[i] == CentreScreen::kInDoubt ? nearest_centre(point, centres) : nearest[i];
      changes |= label ^ std::exchange(labels[first + i], label);
      const double weight = points.weights[first + i];
      double* sum = &sums[label * (dimensions + 1)];
#pragma omp simd
      for (std::size_t dimension = 0; dimension < std::size_t{dimensions}; ++dimension)
        sum[dimension] += weight * point[dimension];
      sum[dimensions] += weight;
    }
  }
  return changes != 0;
}

double inertia_of(const Points& points, const Clusters& clusters) {
  double sum = 0;
  for (std::size_t point = 0; point < points.size(); ++point)
    sum += points.weights[point] *
           std::pow(distance(points[point], clusters.centres[clusters.labels[point]]), 2);
  return sum;
}

std::size_t draw(const std::vector<double>& cumulative, Random& random) {
  return std::ranges::upper_bound(cumulative, cumulative.back() * random.uniform()) - cumulative.begin();
}

// Greedy k-means++: of a few points drawn by their cost, the one that lowers the total most.
Points spread_centres(const Points& points, std::size_t k, Random& random) {
  Points centres;
  std::vector<double> costs(points.size(), HUGE_VAL);
  std::vector<double> cumulative(points.size());
  std::partial_sum(points.weights.begin(), points.weights.end(), cumulative.begin());
  while (centres.size() < k && cumulative.back() > 0) {
    std::vector<double> best;
    std::pair<double, std::size_t> chosen(HUGE_VAL, 0);
    for (int trial = 0; trial < 2 + std::ilogb(k); ++trial) {
      const std::size_t candidate = std::min(draw(cumulative, random), points.size() - 1);
      std::vector<double> lowered(points.size());
      for (std::size_t point = 0; point < points.size(); ++point) {
        const double squares =
            squared_distance(points[point].data(), points[candidate].data(), points.dimensions);
        lowered[point] = std::min(costs[point], points.weights[point] * squares);
      }
      const std::pair result(std::accumulate(lowered.begin(), lowered.end(), 0.0), candidate);
      if (result < chosen) std::tie(chosen, best) = std::pair(result, std::move(lowered));
    }
    centres.add(points[chosen.second]);
    costs = std::move(best);
    std::partial_sum(costs.begin(), costs.end(), cumulative.begin());
  }
  return centres;
}

}  // namespace

bool kmeans_step(const Points& points, Points& centres, std::vector<std::uint32_t>& labels) {
  const std::size_t dimensions = points.dimensions;
  labels.resize(points.size(), Clusters::kLeftOut);
  std::vector<double> sums(centres.size() * (dimensions + 1));
  const bool moved = dimensions == 2 ? assign(points, std::integral_constant<std::size_t, 2>(), centres,
                                              labels.data(), sums.data())
                                     : assign(points, dimensions, centres, labels.data(), sums.data());
  for (std::size_t centre = 0; centre < centres.size(); ++centre) {
    const double* sum = &sums[centre * (dimensions + 1)];
    centres.weights[centre] = sum[dimensions];
    for (std::size_t dimension = 0; dimension < dimensions && sum[dimensions] > 0; ++dimension)
      centres.coordinates[(centre * dimensions) + dimension] = sum[dimension] / sum[dimensions];
  }
  return moved;
}

Clusters kmeans(const Points& points, Points centres, std::size_t most_iterations) {
  Clusters clusters{.centres = std::move(centres)};
  for (std::size_t done = 0;
       done < most_iterations && kmeans_step(points, clusters.centres, clusters.labels);)
    ++done;
  return heaviest_first(clusters);
}

Clusters kmeans(const Points& points, std::size_t k, std::uint64_t seed) {
  if (points.size() == 0) return {.centres = points};
  Random random(seed);
  const double share =
      static_cast<double>(std::max(kLeastSample, 20 * k)) / static_cast<double>(points.size());
  const double mean_weight = points.total_weight() / static_cast<double>(points.size());
  Points sample;
  for (std::size_t point = 0; point < points.size(); ++point) {
    const double odds = share >= 1 ? 1 : std::min(1.0, share * points.weights[point] / mean_weight);
    if (random.chance(odds)) sample.add(points[point], points.weights[point] / odds);
  }
  Clusters best;
  double least = HUGE_VAL;
  for (int start = 0; start < kStarts; ++start) {
    Clusters found = kmeans(sample, spread_centres(sample, k, random));
    if (const double inertia = inertia_of(sample, found); inertia < least)
      std::tie(least, best) = std::pair(inertia, std::move(found));
  }
  // A sample can miss the few points that differ from the rest.
  if (best.centres.size() < k) best.centres = spread_centres(points, k, random);
  return kmeans(points, std::move(best.centres));
}

}  // namespace hearsay
