#include "hearsay/clusters.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "core/random.hpp"

namespace hearsay {
namespace {

using Line = std::map<double, double>;

Points points_on(const Line& line) {
  Points points;
  for (const auto& [place, weight] : line) points.add(std::array{place}, weight);
  return points;
}

Line line_of(const Clusters& clusters) {
  const auto rounded = [](double value) { return std::round(value * 1e6) / 1e6; };
  Line line;
  for (std::size_t i = 0; i < clusters.centres.size(); ++i)
    line[rounded(clusters.centres[i][0])] = rounded(clusters.centres.weights[i]);
  return line;
}

TEST(Clusters, FivePointsWorkedByHand) {
  const Points points = points_on({{0, 0.2}, {1, 0.2}, {2.2, 0.2}, {3.6, 0.2}, {10, 0.2}});
  const Line three{{0.5, 0.4}, {2.9, 0.4}, {10, 0.2}};
  const Line two{{1.7, 0.8}, {10, 0.2}};
  EXPECT_EQ(diameter(points), 10);
  EXPECT_EQ(line_of(agglomerate(points, 5, 2)), three);
  EXPECT_EQ(line_of(agglomerate(points, 3)), three);
  EXPECT_EQ(line_of(agglomerate(points, 2)), two);
  const Clusters largest = two_stage(points, {.k = 2, .theta = 2, .diameter = 10});
  EXPECT_EQ(line_of(largest), (Line{{0.5, 0.4}, {2.9, 0.4}}));
  EXPECT_EQ(largest.labels.back(), Clusters::kLeftOut);
  EXPECT_EQ(line_of(two_stage(points, {.k = 2, .theta = 3, .diameter = 10})), two);
}

TEST(Clusters, ExactlyKLatentClustersAreKeptAsFound) {
  const Points points = points_on({{0, 0.05}, {10, 0.05}, {19, 0.45}, {20, 0.45}});
  EXPECT_EQ(line_of(two_stage(points, {.k = 3, .theta = 2, .diameter = 20})),
            (Line{{0, 0.05}, {10, 0.05}, {19.5, 0.9}}));
  // Where the slides' code goes instead.
  EXPECT_EQ(line_of(agglomerate_balanced(points, 3, 20)), (Line{{5, 0.1}, {19, 0.45}, {20, 0.45}}));
}

// Every pair at every step, as the slides write it.
Points merge_by_definition(const Points& points, std::size_t k, double across, double strength) {
  std::vector<std::pair<std::vector<double>, double>> left;
  left.reserve(points.size());
  for (std::size_t i = 0; i < points.size(); ++i)
    left.emplace_back(std::vector(points[i].begin(), points[i].end()), points.weights[i]);
  const double total = points.total_weight();
  while (left.size() > k) {
    std::tuple<double, std::size_t, std::size_t> best(HUGE_VAL, 0, 0);
    for (std::size_t b = 0; b < left.size(); ++b) {
      for (std::size_t a = 0; a < b; ++a) {
        const double excess = ((left[a].second + left[b].second) / total) - (1 / static_cast<double>(k));
        best = std::min(best, {(distance(left[a].first, left[b].first) / across) +
                                   (strength / (1 + std::exp(-8 * excess))),
                               a, b});
      }
    }
    auto& [into, weight] = left[std::get<1>(best)];
    const auto [other, more] = left[std::get<2>(best)];
    for (std::size_t i = 0; i < into.size(); ++i)
      into[i] = ((into[i] * weight) + (other[i] * more)) / (weight + more);
    weight += more;
    left.erase(left.begin() + static_cast<std::ptrdiff_t>(std::get<2>(best)));
  }
  std::ranges::sort(left, {}, [](const auto& cluster) { return -cluster.second; });
  Points centres;
  for (const auto& [centre, weight] : left) centres.add(centre, weight);
  return centres;
}

TEST(Clusters, TheTreeFindsTheSameMergesAsTryingEveryPair) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    Points points{1 + random.below(6)};
    for (std::size_t count = 10 + random.below(200); count > 0; --count) {
      for (std::size_t i = 0; i < points.dimensions; ++i)
        points.coordinates.push_back(std::pow(random.uniform(), 3));
      points.weights.push_back(random.between(0.1, 5));
    }
    const std::size_t k = 1 + random.below(9);
    const double across = diameter(points);
    const auto same = [](const Points& expected) {
      return testing::Pointwise(testing::DoubleNear(1e-9), expected.coordinates);
    };
    EXPECT_THAT(agglomerate(points, k).centres.coordinates, same(merge_by_definition(points, k, across, 0)))
        << seed;
    EXPECT_THAT(agglomerate_balanced(points, k, across).centres.coordinates,
                same(merge_by_definition(points, k, across, 2)))
        << seed;
  }
}

TEST(Clusters, ManyEqualPointsAreNoTrouble) {
  Points points;
  for (int i = 0; i < 60'000; ++i) points.add(std::array{static_cast<double>(i % 3)});
  const Line three{{0, 20'000}, {1, 20'000}, {2, 20'000}};
  EXPECT_EQ(line_of(agglomerate(points, 3)), three);
  EXPECT_EQ(line_of(kmeans(points, 5, 1)), three);
}

TEST(Clusters, KmeansWeighsPointsAndLeavesAnEmptyCentreInPlace) {
  const Points points = points_on({{0, 3}, {4, 1}, {20, 1}});
  Points centres = points_on({{-1, 1}, {15, 1}, {99, 1}});
  std::vector<std::uint32_t> labels;
  EXPECT_TRUE(kmeans_step(points, centres, labels));
  EXPECT_EQ(line_of({centres}), (Line{{1, 4}, {20, 1}, {99, 0}}));
  EXPECT_FALSE(kmeans_step(points, centres, labels));
}

TEST(Clusters, KmeansFindsTheNearestCentreWhereSinglePrecisionCannot) {
  Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const std::size_t dimensions = 1 + random.below(9);
    const double scale = std::pow(10, random.between(-50.0, 40.0));
    const double far = std::pow(10, random.between(0.0, 9.0));
    const double noise = random.chance(0.2) ? 0 : std::pow(10, random.between(-12.0, 0.0));
    // On a grid, many points are all but equally near two centres.
    const auto draw = [&](std::size_t count) {
      Points drawn;
      for (std::vector<double> point(dimensions); drawn.size() < count; drawn.add(point)) {
        for (double& x : point)
          x = scale * (static_cast<double>(random.below(5)) + (noise * random.uniform()) +
                       (drawn.size() == 0 ? 0 : far));
      }
      return drawn;
    };
    const Points points = draw(200);
    const Points centres = draw(6);
    Points moved = centres;
    std::vector<std::uint32_t> labels;
    kmeans_step(points, moved, labels);
    for (std::size_t point = 0; point < points.size(); ++point) {
      for (std::size_t centre = 0; centre < centres.size(); ++centre)
        ASSERT_LE(distance(points[point], centres[labels[point]]), distance(points[point], centres[centre]));
    }
  }
}

TEST(Clusters, ErrorsWorkedByHand) {
  const ClusterErrors errors =
      cluster_errors(points_on({{1, 0.7}, {8, 0.3}}), points_on({{0, 0.5}, {10, 0.5}}), 10);
  EXPECT_NEAR(errors.position, ((0.1 * 0.2) + (0.2 * 0.2)) / 2, 1e-12);
  EXPECT_NEAR(errors.distance, 0.15, 1e-12);
  EXPECT_NEAR(errors.equality, 0.04, 1e-12);
  EXPECT_NEAR(errors.separation, 0.3, 1e-12);
}

}  // namespace
}  // namespace hearsay
