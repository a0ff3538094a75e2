#pragma once

#include <optional>
#include <string>

#include "sim/simulation.hpp"

/// What a user would do to a simulated fleet, waiting for each step to finish. These throw Failure if one
/// does not.
namespace hearsay::sim {

/// Upkeep so slow that it costs the simulator little, for runs that have no faults and count only watch
/// traffic.
Profile with_slow_upkeep(Profile profile);

/// Starts every host that is down, and waits until all are in one tree and know it.
void form_fleet(Simulation& simulation);
void await_one_tree(Simulation& simulation);

template <class T>
T await(Simulation& simulation, Host host, const std::function<void(Node&, Done<T>)>& request) {
  const auto outcome = std::make_shared<std::optional<Outcome<T>>>();
  simulation.call(host, [&](Node& node) {
    request(node, [outcome](auto result) { outcome->emplace(std::move(result)); });
  });
  simulation.run_until([&] { return outcome->has_value(); }, 10min, 10ms);
  if (!outcome->has_value()) throw Failure("a simulated node never answered");
  return value_of(**outcome);
}

Edited add_watch(Simulation& simulation, Host host, const std::string& name, const WatchSpec& spec,
                 const std::optional<LinearModel>& model = std::nullopt);
WatchReport show_watch(Simulation& simulation, Host host, const std::string& name);
WatchReport refit_watch(Simulation& simulation, Host host, const std::string& name);

const RunningWatch& watch_at(const Simulation& simulation, Host host, const std::string& name);

}  // namespace hearsay::sim
