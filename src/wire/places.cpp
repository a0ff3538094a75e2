#include "wire/places.hpp"

#include <algorithm>
#include <cmath>

#include "core/limits.hpp"

namespace hearsay::wire {
namespace {

constexpr int kDigits = 15;
constexpr std::uint64_t kMostSamples = 10'000;

}  // namespace

Spot Spot::of(std::span<const double> lengths) {
  double largest = 1e-9;
  for (const double length : lengths) largest = std::max(largest, std::abs(length));
  const int exponent = std::ilogb(largest) + 1 - kDigits;
  Spot spot{std::string(1, static_cast<char>(exponent))};
  for (const double length : lengths) {
    const auto whole =
        static_cast<std::uint16_t>(std::clamp(std::lround(std::ldexp(length, -exponent)), -32767L, 32767L));
    spot.bytes += {static_cast<char>(whole), static_cast<char>(whole >> 8U)};
  }
  return spot;
}

Spot Spot::of(const Coordinate& coordinate) {
  std::vector<double> lengths(coordinate.position.begin(), coordinate.position.end());
  lengths.insert(lengths.end(), coordinate.shortcut.begin(), coordinate.shortcut.end());
  lengths.push_back(coordinate.height);
  return of(lengths);
}

std::vector<double> Spot::lengths() const {
  const double unit = std::ldexp(1, static_cast<std::int8_t>(bytes.front()));
  std::vector<double> all(kDimensions);
  for (std::size_t i = 0; i < kDimensions; ++i)
    all[i] = unit * static_cast<std::int16_t>(static_cast<std::uint8_t>(bytes[(2 * i) + 1]) |
                                              (static_cast<std::uint8_t>(bytes[(2 * i) + 2]) << 8U));
  return all;
}

Coordinate Spot::coordinate() const {
  const std::vector<double> all = lengths();
  Coordinate coordinate{.height = all.back()};
  std::ranges::copy(std::span(all).first(coordinate.position.size()), coordinate.position.begin());
  std::ranges::copy(std::span(all).subspan(coordinate.position.size(), coordinate.shortcut.size()),
                    coordinate.shortcut.begin());
  return coordinate;
}

bool Spot::valid() const { return bytes.size() == 1 + (2 * kDimensions) && coordinate().is_sound(); }

Location Location::of(const Locator& locator) {
  return {Spot::of(locator.coordinate()),
          static_cast<std::uint32_t>(std::ceil(1000 * locator.coordinate().error)),
          static_cast<std::uint32_t>(std::min(locator.samples(), kMostSamples))};
}

Coordinate Location::coordinate() const {
  Coordinate coordinate = spot.coordinate();
  coordinate.error = error_permille / 1000.0;
  return coordinate;
}

void LocationsQuery::Answer::merge(const Answer& other) {
  const auto id_of = [](const Located& node) { return node.peer.contact.id; };
  std::vector<Located> both;
  std::ranges::set_union(nodes, other.nodes, std::back_inserter(both), {}, id_of, id_of);
  both.resize(std::min(both.size(), limits::kListedMembers));
  nodes = std::move(both);
}

Points points_of(std::span<const Centroid> centroids) {
  Points points;
  for (const Centroid& centroid : centroids) points.add(centroid.spot.lengths(), centroid.weight);
  return points;
}

void CentroidsQuery::Answer::merge(const Answer& other) {
  std::vector<Centroid> both = other.centroids;
  both.insert(both.end(), centroids.begin(), centroids.end());
  Clusters clusters = agglomerate(points_of(both), both.size(), kAlike);
  if (clusters.centres.size() > kMostCentroids) {
    // The slides merge the nearest, so that enough outliers squeeze the real sites into one.
    Clusters fewer = agglomerate_by_variance(clusters.centres, kMostCentroids);
    for (std::uint32_t& label : clusters.labels) label = fewer.labels[label];
    clusters.centres = std::move(fewer.centres);
  }
  centroids.clear();
  // A float is short on the wire, and weights need no more.
  for (std::size_t i = 0; i < clusters.centres.size(); ++i)
    centroids.push_back(
        {Spot::of(clusters.centres[i]), static_cast<float>(clusters.centres.weights[i]), NodeId{~0ULL}});
  for (std::size_t i = 0; i < both.size(); ++i) {
    NodeId& least = centroids[clusters.labels[i]].least;
    least = std::min(least, both[i].least);
  }
}

CentroidsQuery::Answer CentroidsQuery::Answer::split() {
  std::erase_if(centroids, [](const Centroid& centroid) { return centroid.weight < 1e-30; });
  for (Centroid& centroid : centroids) centroid.weight /= 2;
  return *this;
}

}  // namespace hearsay::wire
