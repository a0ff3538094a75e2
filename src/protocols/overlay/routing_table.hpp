#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/id.hpp"
#include "protocols/overlay/peers.hpp"

namespace hearsay {

/// A node's view of the Chord ring: a pure function of the peers that it knows to be alive.
struct RoutingTable {
  static constexpr std::size_t kDepth = 16;

  static RoutingTable of(NodeId self, const std::map<NodeId, Peer>& alive);

  /// Whether the neighbours go all the way round, as they do in a small fleet.
  [[nodiscard]] bool spans_ring() const;
  /// Whether a node at this position would be one of the neighbours.
  [[nodiscard]] bool is_near(NodeId position) const;
  /// The positions that fingers aim at, farthest first.
  [[nodiscard]] std::vector<NodeId> finger_targets() const;
  /// Where a lookup goes next; empty when this node owns the key. `skip` is never chosen.
  [[nodiscard]] std::optional<NodeId> next_hop(NodeId key, NodeId skip) const;
  /// A random peer to gossip with, or 0. Each distance that has a finger is as likely as the others, so that
  /// news crosses the ring in O(log n) rounds.
  [[nodiscard]] NodeId mixing_peer(Random& random) const;
  /// Equal at a node and its successor when they agree about the neighbours that they share.
  [[nodiscard]] Hash digest_for_successor() const { return digest(kDepth - 1, kDepth); }
  [[nodiscard]] Hash digest_for_predecessor() const { return digest(kDepth, kDepth - 1); }
  [[nodiscard]] Hash digest(std::size_t back, std::size_t ahead) const;

  bool operator==(const RoutingTable&) const = default;

  NodeId self{};
  std::vector<NodeId> successors;    ///< Nearest first.
  std::vector<NodeId> predecessors;  ///< Nearest first.
  std::vector<NodeId> neighbours;    ///< Both of those, in order of id.
  std::vector<NodeId> all;           ///< Neighbours and fingers, in order of id.
};

}  // namespace hearsay
