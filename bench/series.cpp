// Gives one node 10,000 series at a value a second for 75 simulated minutes, and prints its cost as JSON.
#include <fmt/core.h>

#include <boost/random/lognormal_distribution.hpp>

#include "json/json.hpp"
#include "sim/simulation.hpp"
#include "timing.hpp"

namespace hearsay::bench {
namespace {

void run(const Words& /*words*/) {
  constexpr int kSeries = 10'000;
  constexpr int kSeconds = 4500;
  sim::Simulation simulation(1);
  simulation.start(simulation.add({}, {}));
  std::vector<Intake::Metric> metrics;
  metrics.reserve(kSeries);
  for (int i = 0; i < kSeries; ++i)
    metrics.emplace_back("api.latency", MetricType::kDistribution,
                         Labels{{"route", fmt::format("/shop/{}", i)}, {"region", "eu"}});
  boost::random::lognormal_distribution<double> latency(3, 1);
  const auto feed = [&] {
    for (int second = 0; second < kSeconds; ++second, simulation.run_for(1s)) {
      simulation.call(0, [&](Node& node) {
        for (Intake::Metric& metric : metrics) node.intake().add(metric, latency(simulation.random()));
      });
    }
  };
  Json result{{"cpu_percent", 100 * best_time(feed, 1) / kSeconds}};
  for (const Duration window : {Duration(10s), Duration(5min), Duration(1h)}) {
    const auto query = [&] {
      const auto answer = answer_now(
          simulation.node(0).store().answer(wire::QuantileQuery{"api.latency", kValueColumn, window}));
      result["count"][format_duration(window)] = answer.groups.at("").weight();
    };
    result["query_ms"][format_duration(window)] = 1000 * best_time(query, 3);
  }
  result["peak_mib"] = peak_mib();
  fmt::print("{}\n", dump(result));
}

}  // namespace
}  // namespace hearsay::bench

int main(int argc, char** argv) { return hearsay::bench::main_of(hearsay::bench::run, argc, argv); }
