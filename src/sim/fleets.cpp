#include "sim/fleets.hpp"

#include "sim/checks.hpp"

namespace hearsay::sim {

Profile with_slow_upkeep(Profile profile) {
  profile.heartbeat = 5min;
  profile.parent_check = 30min;
  profile.table_check = 30min;
  profile.stabilise = 30min;
  profile.finger_refresh = 4h;
  profile.rejoin = 1h;
  profile.probe_first = profile.probe_rest = 1h;
  return profile;
}

void form_fleet(Simulation& simulation) {
  // Nodes that all join at once would each see a ring that is about to change.
  for (Host host = 0; host < simulation.size(); ++host) {
    simulation.start(host);
    simulation.run_for(5s / (1 + host));
  }
  await_one_tree(simulation);
}

void await_one_tree(Simulation& simulation) {
  const bool is_ring = simulation.config(0).discovers;
  const auto formed = [&] {
    // In a large fleet the full checks take a while, so one node's count comes first.
    return simulation.node(simulation.size() - 1).fleet().census.coverage().nodes == simulation.size() &&
           !check_tree(simulation) && !(is_ring && check_ring(simulation));
  };
  if (!simulation.run_until(formed, 2h, 1s)) throw Failure("the simulated fleet did not form");
}

Edited add_watch(Simulation& simulation, Host host, const std::string& name, const WatchSpec& spec,
                 const std::optional<LinearModel>& model) {
  return await<Edited>(simulation, host, [&](Node& node, Done<Edited> done) {
    node.desk().add(name, spec, model, std::move(done));
  });
}

WatchReport show_watch(Simulation& simulation, Host host, const std::string& name) {
  return await<WatchReport>(
      simulation, host, [&](Node& node, Done<WatchReport> done) { node.desk().show(name, std::move(done)); });
}

WatchReport refit_watch(Simulation& simulation, Host host, const std::string& name) {
  return await<WatchReport>(simulation, host, [&](Node& node, Done<WatchReport> done) {
    node.desk().refit(name, std::move(done));
  });
}

const RunningWatch& watch_at(const Simulation& simulation, Host host, const std::string& name) {
  return simulation.node(host).watches().running().at(name);
}

}  // namespace hearsay::sim
