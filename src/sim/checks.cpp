#include "sim/checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "wire/codec.hpp"

namespace hearsay::sim {
namespace {

std::map<NodeId, Host> hosts_by_id(const Simulation& simulation) {
  std::map<NodeId, Host> hosts;
  for (const Host host : simulation.hosts_up()) hosts[simulation.node(host).fleet().env.self()] = host;
  return hosts;
}

// `objection` says what is wrong with one group of one watch at one node, if anything.
template <class Objection>
Complaint check_each_group(const Simulation& simulation, const Central& central, Objection objection) {
  const std::vector<Host> hosts = simulation.hosts_up();
  if (hosts.empty()) return std::nullopt;
  for (const auto& [name, reference] : simulation.node(hosts.front()).watches().running()) {
    for (const auto& [group, truth] : central.truth(reference.watch)) {
      if (!truth.certain) continue;
      for (const Host host : hosts) {
        const Node& node = simulation.node(host);
        const auto running = node.watches().running().find(name);
        if (running == node.watches().running().end())
          return fmt::format("host {} lacks the watch {}", host, name);
        if (const Complaint wrong = objection(node, running->second, group, truth)) {
          return fmt::format("{} [{}] is centrally {} at {} over {} rows, but host {} {}",
                             reference.watch.spec().rule, group, to_string(truth.verdict),
                             truth.value.value_or(0), truth.rows, host, *wrong);
        }
      }
    }
  }
  return std::nullopt;
}

}  // namespace

Complaint check_ring(const Simulation& simulation) {
  std::vector<std::pair<NodeId, Host>> ring;
  std::ranges::copy(hosts_by_id(simulation), std::back_inserter(ring));
  const std::size_t size = ring.size();
  for (std::size_t place = 0; place < size; ++place) {
    std::vector<NodeId> successors;
    std::vector<NodeId> predecessors;
    for (std::size_t step = 1; step < size && step <= RoutingTable::kDepth; ++step) {
      successors.push_back(ring[(place + step) % size].first);
      predecessors.push_back(ring[(place + size - step) % size].first);
    }
    std::ranges::reverse(predecessors);
    const RoutingTable& table = simulation.node(ring[place].second).fleet().overlay.ring.table();
    if (!std::ranges::equal(table.successors(), successors) ||
        !std::ranges::equal(table.predecessors(), predecessors)) {
      return fmt::format("host {} has the wrong neighbours", ring[place].second);
    }
  }
  return std::nullopt;
}

Complaint check_tree(const Simulation& simulation) {
  const std::map<NodeId, Host> hosts = hosts_by_id(simulation);
  std::size_t children = 0;
  for (const auto& [id, host] : hosts) {
    const Fleet& fleet = simulation.node(host).fleet();
    const Tree& tree = fleet.overlay.tree;
    children += tree.children().size();
    if (fleet.census.coverage().nodes != hosts.size()) {
      return fmt::format("host {} counts {} nodes of {}", host, fleet.census.coverage().nodes, hosts.size());
    }
    if (id == hosts.rbegin()->first && tree.is_root()) continue;
    const auto parent = hosts.find(tree.parent());
    if (parent == hosts.end() || !tree.is_open(tree.parent()) ||
        !simulation.node(parent->second).fleet().overlay.tree.is_open(id)) {
      return fmt::format("host {} has no open edge to a live parent", host);
    }
  }
  if (!hosts.empty() && children != hosts.size() - 1)
    return fmt::format("{} nodes have {} children", hosts.size(), children);
  return std::nullopt;
}

Complaint check_registry(const Simulation& simulation) {
  std::optional<std::string> first;
  for (const Host host : simulation.hosts_up()) {
    const std::string held = wire::encode(Saved{.entries = simulation.node(host).saved().entries});
    if (held != first.value_or(held)) return fmt::format("host {} has another registry", host);
    first = held;
  }
  return std::nullopt;
}

Complaint check_verdicts(const Simulation& simulation, const Central& central) {
  return check_each_group(simulation, central,
                          [](const Node& /*node*/, const RunningWatch& running, const std::string& group,
                             const Central::Truth& truth) -> Complaint {
                            if (Central::agrees(running.watch, group, truth)) return std::nullopt;
                            return fmt::format(
                                "has the verdict {}",
                                to_string(running.watch.verdict(group).value_or(Verdict::kNone)));
                          });
}

Complaint check_states(const Simulation& simulation, const Central& central) {
  const std::size_t live = simulation.hosts_up().size();
  return check_each_group(
      simulation, central,
      [live](const Node& node, const RunningWatch& running, const std::string& group,
             const Central::Truth& truth) -> Complaint {
        // A group whose rows all went before it was ever announced is simply not there.
        if (truth.rows == 0 && !running.watch.spec().by.empty() && !running.board.has(group))
          return std::nullopt;
        const State state = running.board.status(group).state;
        const bool majority = live * 2 > node.fleet().census.coverage().expected;
        bool right = state == State::kUnknown || state == State::kFiring;
        if (truth.verdict == Verdict::kBreach) right = state == State::kFiring;
        if (truth.verdict == Verdict::kClear && majority) right = state == State::kOk;
        return right ? Complaint() : fmt::format("shows {}", to_string(state));
      });
}

}  // namespace hearsay::sim
