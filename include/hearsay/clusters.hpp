#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

/// Clustering of weighted points in any dimension, by Euclidean distance. The same input gives the same
/// clusters.
namespace hearsay {

struct Points {
  std::size_t dimensions = 0;
  std::vector<double> coordinates;  ///< Point after point.
  std::vector<double> weights;      ///< One for each point, above zero.

  [[nodiscard]] std::size_t size() const { return weights.size(); }
  [[nodiscard]] std::span<const double> operator[](std::size_t point) const {
    return std::span(coordinates).subspan(point * dimensions, dimensions);
  }
  [[nodiscard]] double total_weight() const;
  void add(std::span<const double> point, double weight = 1);
  void append(const Points& more);
};

struct Clusters {
  static constexpr std::uint32_t kLeftOut = std::numeric_limits<std::uint32_t>::max();

  Points centres;                     ///< Heaviest first, each with its points' total weight.
  std::vector<std::uint32_t> labels;  ///< Each point's cluster.
};

double distance(std::span<const double> a, std::span<const double> b);
/// The greatest distance between two points. Past 2,000 points it may fall a little short.
double diameter(const Points& points);

/// Centroid linkage: merges the two nearest clusters while there are more than `most`, or they are nearer
/// than `theta`. It takes linear memory and, in few dimensions, O(n log n) time.
Clusters agglomerate(const Points& points, std::size_t most, double theta = 0);

/// Ward's linkage, which merges what adds the least variance. Light outliers go before heavy clusters that
/// are nearer, so it makes the better summary.
Clusters agglomerate_by_variance(const Points& points, std::size_t most);

/// A merge costs distance / diameter + strength · logistic(sharpness · (its share of the weight − 1/k)).
struct Balance {
  double strength = 2;
  double sharpness = 8;
};

/// The slides' KAggloPlus: agglomeration that puts off merges which make a cluster heavier than its share.
Clusters agglomerate_balanced(const Points& points, std::size_t k, double diameter,
                              const Balance& balance = {});

struct TwoStage {
  static constexpr double kThetaShare = 0.2;  ///< Of the diameter, a good θ where none is known.

  std::size_t k = 0;
  double theta = 0;
  double diameter = 0;
  std::size_t m = 4;
  Balance balance;
};

/// The slides' 2SKSub2. It agglomerates to m·k clusters, and finds those that θ joins them into. With k or
/// more of those it keeps the k heaviest and leaves the rest out; with fewer it splits them evenly.
Clusters two_stage(const Points& points, const TwoStage& settings);

/// Lloyd's iterations from these centres, until no point moves. A centre that loses its points stays put.
Clusters kmeans(const Points& points, Points centres, std::size_t most_iterations = 300);
/// The best of several starts from k-means++. Fewer clusters if there are fewer distinct points.
Clusters kmeans(const Points& points, std::size_t k, std::uint64_t seed);
/// One iteration, keeping the centres in their order. Gives each its points' weight, and says if any moved.
bool kmeans_step(const Points& points, Points& centres, std::vector<std::uint32_t>& labels);

/// The slides' measures of clusters. Weights are taken as shares of the points' total, and are not rescaled.
struct ClusterErrors {
  double position = 0;  ///< For each centre, the least distance × difference in weight to a true one.
  double distance = 0;  ///< The same without the weights, which can hide any distance.
  double equality = 0;
  double separation = 0;
};

ClusterErrors cluster_errors(const Points& centres, const Points& truth, double diameter);

}  // namespace hearsay
