#include <algorithm>

#include "experiments/site_layout.hpp"
#include "experiments/study.hpp"
#include "hearsay/error.hpp"
#include "sim/embedding.hpp"

// The three ways to find coordinates, on a recorded matrix or a made-up one.
namespace hearsay::sim {
namespace {

struct Setup {
  Setup(Fields fields, const std::string& algorithm)
      : method(coordinate_method_named(algorithm)),
        path(fields.text("matrix", "")),
        nodes(fields.whole("nodes", 200, 2, 2000)),
        sites(fields.whole("sites", 1, 1, SiteLayout::kMostSites)),
        outliers(fields.number("outliers", 0, 0, 0.5)),
        noise(fields.number("noise", 0, 0, 0.99)),
        probes(fields.whole("probes", 1000, 1, 100'000)) {
    fields.expect_no_more();
  }

  [[nodiscard]] RoundTrips matrix(Random& random) const {
    if (!path.empty()) return RoundTrips::read(path);
    const SiteLayout layout(nodes, sites, outliers, random);
    RoundTrips made{std::vector(nodes, std::vector<double>(nodes, kMissing))};
    for (std::size_t from = 0; from < nodes; ++from) {
      for (std::size_t to = 0; to < from; ++to)
        made.rows[from][to] = made.rows[to][from] = layout.round_trip(from, to);
    }
    return made;
  }

  Locator::Method method;
  std::string path;
  std::size_t nodes;
  std::size_t sites;
  double outliers;
  double noise;
  std::uint64_t probes;
};

Measurement run(const Setup& setup, std::uint64_t seed, const Study::Advance& advance) {
  Random random(~seed);
  const RoundTrips matrix = setup.matrix(random);
  Embedding serf(matrix, Locator::Method::kSerf, seed, setup.noise);
  while (serf.probes() < setup.probes) serf.probe();
  const double good_enough = 1.1 * serf.errors().median;

  Measurement result;
  Embedding embedding(matrix, setup.method, seed, setup.noise);
  for (const std::uint64_t checkpoint : checkpoints_to(setup.probes)) {
    advance(static_cast<double>(checkpoint - embedding.probes()) / static_cast<double>(setup.probes));
    while (embedding.probes() < checkpoint) embedding.probe();
    const Embedding::Errors errors = embedding.errors();
    const auto probes = static_cast<double>(checkpoint);
    result.plot({"Median error, %", "probes by each node", true}, probes,
                result.figures["median_error"] = 100 * errors.median);
    result.plot({"Error at p90, %", "probes by each node", true}, probes,
                result.figures["p90_error"] = 100 * errors.p90);
    if (errors.median <= good_enough) result.figures.try_emplace("probes_to_match", probes);
  }
  return result;
}

}  // namespace

Study coordinate_study() {
  return {.name = "coordinates",
          .algorithms = {"vivaldi", "serf", "refit"},
          .columns = {{"median_error", "MEDIAN ERROR %", "{:.2f}", "Median error, %"},
                      {"p90_error", "P90 %", "{:.1f}"},
                      {"probes_to_match", "PROBES TO MATCH", "{:.0f}"}},
          .note = "PROBES TO MATCH is until the median is first within a tenth of Serf's last one.",
          .plan = Study::plan_with<Setup, run>};
}

}  // namespace hearsay::sim
