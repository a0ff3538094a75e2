#include "fuzz/targets.hpp"

namespace hearsay::fuzz {

SmallFleet::SmallFleet(std::size_t nodes) {
  NodeConfig config{.profile = sim::with_slow_upkeep({}), .most_series = 20};
  if (nodes > 1)
    config.gossiped = {wire::QuantileQuery{.stream = "s", .column = kValueColumn, .window = 1min}};
  for (sim::Host host = 0; host < nodes; ++host) simulation.start(simulation.add(config, {0}));
  sim::await_one_tree(simulation);

  const auto add = [&](const char* name, WatchSpec spec, const std::optional<LinearModel>& model = {}) {
    spec.window = 1min;
    simulation.call(0,
                    [&](Node& node) { node.desk().add(name, spec, model, [](const auto& /*outcome*/) {}); });
  };
  add("p", {.rule = "p90(s) > 5", .by = "zone", .forget_after = 2s});
  add("ratio", {.rule = "ratio(s{zone=a}, s) > 0.5"});
  add("stddev",
      {.rule = "stddev(s) > 1", .rows = 5, .algorithm = Algorithm::kDremo, .tangents = {.count = 3}});
  add("r2", {.rule = "r2(s, value ~ x) < 0.5", .refit = true}, LinearModel{.slopes = {1}});
  simulation.run_for(100ms);
  const Rows rows{.size = 4,
                  .numbers = {{"x", {1, 2, 3, 4}}, {kValueColumn, {2, 9, 4, 7}}},
                  .labels = {{"zone", {"a", "a", "b", ""}}}};
  for (const sim::Host host : simulation.hosts_up())
    simulation.call(host, [&](Node& node) { node.intake().ingest("s", rows); });
}

void SmallFleet::question() {
  simulation.run_for(1500ms);
  if (!simulation.is_up(0)) return;
  simulation.call(0, [](Node& node) {
    for (const auto& [name, running] : node.watches().running())
      node.desk().show(name, [](const auto& /*report*/) {});
    node.streams().collect({.stream = "s", .window = 1min}, [](const Outcome<QuantileReport>& outcome) {
      const auto* report = std::get_if<QuantileReport>(&outcome);
      if (report == nullptr) return;
      const Distribution all = report->overall().distribution();
      require(all.empty() || all.quantile(0.5).low <= all.quantile(0.9).high, "quantiles are out of order");
    });
  });
  simulation.run_for(100ms);
}

}  // namespace hearsay::fuzz
