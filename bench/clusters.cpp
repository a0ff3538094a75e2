// usage: bench_clusters linkage DIMENSIONS | kmeans DIMENSIONS K, with the points' doubles in standard input.
#include "hearsay/clusters.hpp"

#include <fmt/core.h>

#include "json/json.hpp"
#include "timing.hpp"

namespace hearsay::bench {
namespace {

Json time_linkage(const Points& points) {
  Json result{
      {"seconds", best_time([&] { std::ignore = agglomerate(points, 1); }, points.size() > 100'000 ? 1 : 3)}};
  result["peak_mib"] = peak_mib();
  if (points.size() <= 100'000) result["labels"] = agglomerate(points, 100).labels;
  return result;
}

Json time_kmeans(const Points& points, std::size_t k) {
  constexpr int kIterations = 10;
  Points centres;
  std::vector<std::uint32_t> labels;
  const double time = best_time([&] {
    centres = {};
    while (centres.size() < k) centres.add(points[centres.size()]);
    for (int iteration = 0; iteration < kIterations; ++iteration) kmeans_step(points, centres, labels);
  });
  return {{"seconds", time / kIterations}, {"centres", centres.coordinates}};
}

void run(const Words& words) {
  Points points{std::stoul(words.at(1)), read_doubles()};
  points.weights.assign(points.coordinates.size() / points.dimensions, 1);
  fmt::print("{}\n", dump(words.at(0) == "linkage" ? time_linkage(points)
                                                   : time_kmeans(points, std::stoul(words.at(2)))));
}

}  // namespace
}  // namespace hearsay::bench

int main(int argc, char** argv) { return hearsay::bench::main_of(hearsay::bench::run, argc, argv); }
