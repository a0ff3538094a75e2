#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "wire/places.hpp"

namespace hearsay {

struct Site {
  std::string name;
  Coordinate centre;
  double nodes = 0;
  NodeId least{};
  std::vector<std::size_t> parts;  ///< Which of the centroids that it was found among are its own, in order.
};

struct SiteMap {
  /// In milliseconds. One LAN is one site, however its round trips differ.
  static constexpr double kLeastTheta = 5;

  /// θ-agglomeration, with the groups that are too small to be sites set aside. The centroids' weights are in
  /// nodes. By default θ is 6% of the round trip across the fleet.
  static SiteMap of(std::span<const wire::Centroid> centroids, std::optional<double> theta);

  double theta = 0;
  double nodes = 0;
  std::vector<Site> sites;  ///< Largest first.
  std::vector<std::size_t> outliers;
};

}  // namespace hearsay
