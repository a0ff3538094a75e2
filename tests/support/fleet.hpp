#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "sim/checks.hpp"
#include "sim/fleets.hpp"

namespace hearsay::sim {

/// A simulated fleet, with its events recorded.
class FleetTest : public testing::Test {
 protected:
  FleetTest() {
    simulation.on_event.listen([this](Host host, const Event& event) { events.emplace_back(host, event); });
  }

  void form(std::size_t nodes, const NodeConfig& config = {}) {
    while (simulation.size() < nodes) simulation.add(config, {0});
    form_fleet(simulation);
  }

  bool heals_within(Duration limit) {
    return simulation.run_until([this] { return !check_ring(simulation) && !check_tree(simulation); }, limit);
  }

  void partition(const std::set<Host>& side) {
    simulation.network.is_cut = [side](Host a, Host b) { return side.contains(a) != side.contains(b); };
  }

  [[nodiscard]] NodeId id(Host host) const { return simulation.node(host).fleet().env.self(); }

  /// In ring order, so the root is last.
  [[nodiscard]] std::vector<Host> ring() const {
    std::vector<Host> hosts = simulation.hosts_up();
    std::ranges::sort(hosts, {}, [this](Host host) { return id(host); });
    return hosts;
  }

  MemberList members(Host host) {
    return await<MemberList>(simulation, host,
                             [](Node& node, const Done<MemberList>& done) { node.members().list(done); });
  }

  [[nodiscard]] std::vector<Event> seen(Host host, Event::Kind kind) const {
    std::vector<Event> matching;
    for (const auto& [at, event] : events) {
      if (at == host && event.kind == kind) matching.push_back(event);
    }
    return matching;
  }

  Simulation simulation{7};
  Central central{simulation};
  std::vector<std::pair<Host, Event>> events;
};

}  // namespace hearsay::sim
