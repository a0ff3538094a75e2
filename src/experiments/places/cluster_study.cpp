#include <array>

#include "experiments/places/blobs.hpp"
#include "experiments/study.hpp"

// The slides' table of errors: k centres are asked for, among some other number of true ones.
namespace hearsay::sim {
namespace {

constexpr std::array<Balance, 3> kBalances{{{0.75, 0.5}, {1, 4}, {2, 8}}};
constexpr std::size_t kNaive = 3;

struct Setup {
  Setup(Fields fields, const std::string& name)
      : algorithm(parse_choice(name, "an algorithm",
                               {"two-stage-a", "two-stage-b", "two-stage-c", "agglomerative", "kmeans"})),
        trials(fields.whole("trials", 1000, 1, 1'000'000)),
        points(fields.whole("points", 120, 8, 1'000'000)),
        deviation(fields.number("deviation", 0.05, 0, 10)),
        theta_share(fields.number("theta", TwoStage::kThetaShare, 0, 1)),
        m(fields.whole("m", 4, 1, 1000)) {
    fields.expect_no_more();
  }

  std::size_t algorithm;
  std::size_t trials;
  std::size_t points;
  double deviation;
  double theta_share;
  std::size_t m;
};

Clusters cluster(const Setup& setup, const Points& points, std::size_t k, double across) {
  if (setup.algorithm < kNaive)
    return two_stage(points, {k, setup.theta_share * across, across, setup.m, kBalances.at(setup.algorithm)});
  if (setup.algorithm == kNaive) return agglomerate(points, k);
  // One start from random points, as on the slides. The points are in random order already.
  Points start;
  while (start.size() < k) start.add(points[start.size()]);
  return kmeans(points, start);
}

Measurement run(const Setup& setup, std::uint64_t seed, const Study::Advance& advance) {
  Random random(seed);
  Measurement result;
  const double share = 1 / static_cast<double>(setup.trials);
  for (std::size_t trial = 0; trial < setup.trials; ++trial) {
    const Blobs blobs(2 + random.below(7), setup.deviation, random);
    const Points points = blobs.draw(setup.points, 0, random);
    const double across = diameter(points);
    const Points centres =
        as_shares(cluster(setup, points, 2 + random.below(7), across).centres, points.total_weight());
    const ClusterErrors errors = cluster_errors(centres, blobs.centres(), across);
    result.figures["position"] += share * errors.position;
    result.figures["distance"] += share * errors.distance;
    result.figures["equality"] += share * errors.equality;
    result.figures["separation"] += share * errors.separation;
    advance(share);
  }
  return result;
}

}  // namespace

Study cluster_study() {
  return {
      .name = "clusters",
      .algorithms = {"agglomerative", "two-stage-a", "two-stage-b", "two-stage-c", "kmeans"},
      .columns = {{"position", "POSITION", "{:.4f}", "Position error"},
                  {"distance", "DISTANCE", "{:.4f}"},
                  {"equality", "EQUALITY", "{:.4f}", "Equality error"},
                  {"separation", "SEPARATION", "{:.3f}", "Separation error"}},
      .note =
          "a, b and c have (δ, z) = (0.75, 0.5), (1, 4) and (2, 8). DISTANCE is the position error without "
          "its factor for weight.",
      .plan = Study::plan_with<Setup, run>};
}

}  // namespace hearsay::sim
