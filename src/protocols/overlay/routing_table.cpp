#include "protocols/overlay/routing_table.hpp"

#include <algorithm>
#include <ranges>

namespace hearsay {
namespace {

void sort_unique(std::vector<NodeId>& ids) {
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
}

}  // namespace

RoutingTable RoutingTable::of(NodeId self, const std::map<NodeId, Peer>& alive) {
  const auto first_from = [&](NodeId position) {
    const auto found = alive.lower_bound(position);
    return found == alive.end() ? alive.begin() : found;
  };
  RoutingTable table{.self = self};
  auto ahead = first_from(self);
  auto behind = ahead;
  for (std::size_t i = 0; i < std::min(kDepth, alive.size()); ++i) {
    table.successors.push_back(ahead->first);
    if (++ahead == alive.end()) ahead = alive.begin();
    behind = std::prev(behind == alive.begin() ? alive.end() : behind);
    table.predecessors.push_back(behind->first);
  }
  table.neighbours = table.successors;
  table.neighbours.insert(table.neighbours.end(), table.predecessors.begin(), table.predecessors.end());
  sort_unique(table.neighbours);
  table.all = table.neighbours;
  for (const NodeId target : table.finger_targets()) table.all.push_back(first_from(target)->first);
  sort_unique(table.all);
  return table;
}

bool RoutingTable::spans_ring() const { return neighbours.size() < 2 * kDepth; }

bool RoutingTable::is_near(NodeId position) const {
  return spans_ring() ||
         clockwise(predecessors.back(), position) <= clockwise(predecessors.back(), successors.back());
}

std::vector<NodeId> RoutingTable::finger_targets() const {
  std::vector<NodeId> targets;
  if (spans_ring()) return targets;
  for (std::uint64_t reach = 1ULL << 63U; reach > clockwise(self, successors.back()); reach /= 2) {
    if (const NodeId target{bits(self) + reach}; !is_near(target)) targets.push_back(target);
  }
  return targets;
}

std::optional<NodeId> RoutingTable::next_hop(NodeId key, NodeId skip) const {
  // Among neighbours the owner, the first node at or after the key, is known. Beyond them, never overshoot.
  const bool near = is_near(key);
  const auto distance = [&](NodeId node) { return near ? clockwise(key, node) : clockwise(node, key); };
  NodeId best = self;
  for (const NodeId node : all) {
    if (node != skip && distance(node) < distance(best)) best = node;
  }
  return best == self ? std::nullopt : std::optional(best);
}

NodeId RoutingTable::mixing_peer(Random& random) const {
  if (all.empty()) return {};
  const std::vector<NodeId> targets = finger_targets();
  constexpr std::size_t kNeighbourTickets = 2;
  const std::size_t ticket = random.below(targets.size() + kNeighbourTickets);
  if (ticket >= targets.size()) return neighbours[random.below(neighbours.size())];
  const auto finger = std::ranges::lower_bound(all, targets[ticket]);
  return finger == all.end() ? all.front() : *finger;
}

Hash RoutingTable::digest(std::size_t back, std::size_t ahead) const {
  std::vector<NodeId> ids{self};
  std::ranges::copy(predecessors | std::views::take(back), std::back_inserter(ids));
  std::ranges::copy(successors | std::views::take(ahead), std::back_inserter(ids));
  sort_unique(ids);
  Hash hash{};
  for (const NodeId id : ids) hash = hash_of("", Hash{bits(hash) + bits(id)});
  return hash;
}

}  // namespace hearsay
