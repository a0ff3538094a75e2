#include "node/places/sites.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hearsay {
namespace {

constexpr double kThetaShare = 0.06;
constexpr std::size_t kSummarySize = 256;

// The distance that this share of all pairs of nodes is within.
double distance_within(const Points& all, double share) {
  const Points points = agglomerate_by_variance(all, kSummarySize).centres;
  std::vector<std::pair<double, double>> pairs;
  pairs.reserve(points.size() * points.size());
  for (std::size_t a = 0; a < points.size(); ++a) {
    for (std::size_t b = 0; b < points.size(); ++b)
      pairs.emplace_back(distance(points[a], points[b]), points.weights[a] * points.weights[b]);
  }
  std::ranges::sort(pairs);
  double left = share * std::pow(points.total_weight(), 2);
  return std::ranges::find_if(pairs, [&](const auto& pair) { return (left -= pair.second) <= 0; })->first;
}

// Coordinates leave a few stragglers about each site. A group joins one four times its size within 2θ.
Clusters group(const Points& points, double theta) {
  Clusters clusters = agglomerate(points, points.size(), theta);
  Points& centres = clusters.centres;
  const std::vector<double> sizes = centres.weights;
  std::vector<std::uint32_t> joins(centres.size());
  for (std::uint32_t small = 0; small < centres.size(); ++small) {
    std::pair nearest(2 * theta, small);
    for (std::uint32_t large = 0; sizes[large] >= 4 * sizes[small]; ++large)
      nearest = std::min(nearest, {distance(centres[small], centres[large]), joins[large]});
    joins[small] = nearest.second;
    centres.weights[nearest.second] += std::exchange(centres.weights[small], 0);
  }
  for (std::uint32_t& label : clusters.labels) label = joins[label];
  return clusters;
}

// In a fleet of three, a lone node is a site. In a fleet of a thousand, five are not.
std::vector<bool> find_outliers(const Points& groups) {
  const double nodes = groups.total_weight();
  std::vector<double> sizes = groups.weights;
  std::ranges::sort(sizes, std::greater());
  double left = nodes / 2;
  const double usual = *std::ranges::find_if(sizes, [&](double size) { return (left -= size) <= 0; });
  std::vector<bool> is_outlier;
  is_outlier.reserve(groups.size());
  for (const double size : groups.weights)
    is_outlier.push_back(size == 0 ||
                         (std::round(size) <= std::max(1.0, nodes / 100) && 3 * size < usual - 0.5));
  return is_outlier;
}

// The slides take a share of the diameter, which one satellite link would stretch until all the rest was one
// site. So a rough first pass sets the outliers aside.
double choose_theta(const Points& points) {
  const auto theta_for = [](double width) { return std::max(SiteMap::kLeastTheta, kThetaShare * width); };
  const Points groups = group(points, theta_for(distance_within(points, 0.75))).centres;
  const std::vector<bool> is_outlier = find_outliers(groups);
  Points rest;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (!is_outlier[i]) rest.add(groups[i], groups.weights[i]);
  }
  return theta_for(distance_within(rest, 0.95));
}

}  // namespace

SiteMap SiteMap::of(std::span<const wire::Centroid> centroids, std::optional<double> theta) {
  if (centroids.empty()) return {.theta = theta.value_or(kLeastTheta)};
  const Points points = wire::points_of(centroids);
  SiteMap map{.theta = theta ? *theta : choose_theta(points), .nodes = points.total_weight()};
  const Clusters groups = group(points, map.theta);
  const std::vector<bool> is_outlier = find_outliers(groups.centres);
  map.sites.resize(groups.centres.size(), {.least = NodeId{~0ULL}});
  for (std::size_t part = 0; part < centroids.size(); ++part) {
    const std::uint32_t label = groups.labels[part];
    Site& site = map.sites[label];
    if (site.parts.empty()) site.centre = wire::Spot::of(groups.centres[label]).coordinate();
    site.nodes += centroids[part].weight;
    site.least = std::min(site.least, centroids[part].least);
    (is_outlier[label] ? map.outliers : site.parts).push_back(part);
  }
  std::erase_if(map.sites, [](const Site& site) { return site.parts.empty(); });
  std::ranges::sort(map.sites, {},
                    [](const Site& site) { return std::pair(-std::round(site.nodes), site.least); });
  return map;
}

}  // namespace hearsay
