#include "protocols/overlay/routing_table.hpp"

#include <algorithm>
#include <bit>

namespace hearsay {

RoutingTable RoutingTable::of(NodeId self, std::span<const NodeId> alive, std::span<const NodeId> fingers) {
  std::vector<NodeId> all;
  const std::size_t depth = std::min(kDepth, alive.size());
  const std::size_t ahead = std::ranges::upper_bound(alive, self) - alive.begin();
  const std::size_t behind = std::ranges::lower_bound(alive, self) - alive.begin() + alive.size() - 1;
  for (std::size_t step = 0; step < depth; ++step)
    all.insert(all.end(), {alive[(ahead + step) % alive.size()], alive[(behind - step) % alive.size()]});
  std::ranges::copy_if(fingers, std::back_inserter(all),
                       [&](NodeId finger) { return std::ranges::binary_search(alive, finger); });
  std::erase(all, self);
  std::ranges::sort(all, {}, [self](NodeId id) { return clockwise(self, id); });
  return {self, {all.begin(), std::ranges::unique(all).begin()}};
}

NodeId RoutingTable::first_from(std::span<const NodeId> ids, NodeId position) {
  const auto found = std::ranges::lower_bound(ids, position);
  return found == ids.end() ? ids.front() : *found;
}

std::span<const NodeId> RoutingTable::successors() const {
  return std::span(all).first(std::min(kDepth, all.size()));
}

std::span<const NodeId> RoutingTable::predecessors() const {
  return std::span(all).last(std::min(kDepth, all.size()));
}

std::span<const NodeId> RoutingTable::fingers() const {
  return spans_ring() ? std::span<const NodeId>() : std::span(all).subspan(kDepth, all.size() - (2 * kDepth));
}

std::vector<NodeId> RoutingTable::neighbours() const {
  std::vector<NodeId> near = all;
  if (!spans_ring()) near.erase(near.begin() + kDepth, near.end() - kDepth);
  return near;
}

bool RoutingTable::is_near(NodeId position) const {
  if (spans_ring()) return true;
  const NodeId first = predecessors().front();
  return clockwise(first, position) <= clockwise(first, successors().back());
}

std::size_t RoutingTable::finger_slots() const {
  return spans_ring() ? 0 : std::countl_zero(clockwise(self, successors().back()));
}

std::optional<NodeId> RoutingTable::next_hop(NodeId key, NodeId skip) const {
  // Among neighbours the owner, the first node at or after the key, is known. Beyond them, never overshoot.
  const bool near = is_near(key);
  const auto distance = [&](NodeId node) { return near ? clockwise(key, node) : clockwise(node, key); };
  NodeId best = self;
  std::uint64_t least = distance(self);
  for (const NodeId node : all) {
    const bool is_better = node != skip && distance(node) < least;
    least = is_better ? distance(node) : least;
    best = is_better ? node : best;
  }
  return best == self ? std::nullopt : std::optional(best);
}

NodeId RoutingTable::mixing_peer(Random& random) const {
  if (all.empty()) return {};
  constexpr std::size_t kNeighbourTickets = 2;
  const std::size_t ticket = random.below(fingers().size() + kNeighbourTickets);
  if (ticket < fingers().size()) return fingers()[ticket];
  const std::size_t place = random.below(all.size() - fingers().size());
  return all[place < kDepth ? place : place + fingers().size()];
}

Hash RoutingTable::digest(std::size_t back, std::size_t ahead) const {
  const auto mixed = [](NodeId id) { return Random(bits(id))(); };
  std::uint64_t sum = mixed(self);
  for (std::size_t place = 0; place < all.size(); ++place) {
    if (place < ahead || place + back >= all.size()) sum += mixed(all[place]);
  }
  return Hash{sum};
}

}  // namespace hearsay
