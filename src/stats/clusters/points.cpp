#include "stats/clusters/points.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hearsay {

double Points::total_weight() const { return std::accumulate(weights.begin(), weights.end(), 0.0); }

void Points::add(std::span<const double> point, double weight) {
  dimensions = point.size();
  coordinates.insert(coordinates.end(), point.begin(), point.end());
  weights.push_back(weight);
}

void Points::append(const Points& more) {
  for (std::size_t point = 0; point < more.size(); ++point) add(more[point], more.weights[point]);
}

double distance(std::span<const double> a, std::span<const double> b) {
  return std::sqrt(squared_distance(a.data(), b.data(), a.size()));
}

double diameter(const Points& points) {
  constexpr std::size_t kCompared = 2000;
  if (points.size() < 2) return 0;
  std::vector<double> middle(points.dimensions);
  for (std::size_t i = 0; i < points.coordinates.size(); ++i)
    middle[i % points.dimensions] += points.coordinates[i] / static_cast<double>(points.size());
  std::vector<std::pair<double, std::size_t>> outermost(points.size());
  for (std::size_t point = 0; point < points.size(); ++point)
    outermost[point] = {distance(points[point], middle), point};
  const std::size_t compared = std::min(kCompared, points.size());
  std::ranges::partial_sort(outermost, outermost.begin() + static_cast<std::ptrdiff_t>(compared),
                            std::greater());

  // The outermost may all lie on one side, so the first of them meets every point.
  double longest = 0;
  for (std::size_t point = 0; point < points.size(); ++point)
    longest = std::max(longest, distance(points[point], points[outermost.front().second]));
  for (std::size_t a = 1; a < compared; ++a) {
    for (std::size_t b = a + 1; b < compared && outermost[a].first + outermost[b].first > longest; ++b)
      longest = std::max(longest, distance(points[outermost[a].second], points[outermost[b].second]));
  }
  return longest;
}

Clusters heaviest_first(const Clusters& clusters, std::size_t most) {
  const Points& centres = clusters.centres;
  std::vector<std::uint32_t> order(centres.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](std::uint32_t cluster) { return std::pair(-centres.weights[cluster], cluster); });
  Clusters sorted{.centres = {centres.dimensions}, .labels = clusters.labels};
  std::vector<std::uint32_t> places(order.size(), Clusters::kLeftOut);
  for (std::uint32_t place = 0; place < std::min(most, order.size()) && centres.weights[order[place]] > 0;
       ++place) {
    sorted.centres.add(centres[order[place]], centres.weights[order[place]]);
    places[order[place]] = place;
  }
  for (std::uint32_t& label : sorted.labels) label = places[label];
  return sorted;
}

ClusterErrors cluster_errors(const Points& centres, const Points& truth, double diameter) {
  const auto k = static_cast<double>(centres.size());
  ClusterErrors errors;
  for (std::size_t centre = 0; centre < centres.size(); ++centre) {
    double position = HUGE_VAL;
    double nearest = HUGE_VAL;
    for (std::size_t real = 0; real < truth.size(); ++real) {
      const double apart = distance(centres[centre], truth[real]) / diameter;
      position = std::min(position, apart * std::abs(centres.weights[centre] - truth.weights[real]));
      nearest = std::min(nearest, apart);
    }
    errors.position += position / k;
    errors.distance += nearest / k;
    errors.equality += std::pow(centres.weights[centre] - (1 / k), 2) / k;
    for (std::size_t other = 0; other < centre; ++other)
      errors.separation += (1 - (distance(centres[centre], centres[other]) / diameter)) * 2 / (k * (k - 1));
  }
  return errors;
}

}  // namespace hearsay
