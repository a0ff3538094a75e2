#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/id.hpp"
#include "core/random.hpp"

namespace hearsay {

/// A node's view of the Chord ring: its nearest live peers on each side, and between them its fingers.
struct RoutingTable {
  static constexpr std::size_t kDepth = 16;

  /// `alive` rises, and may include the node itself. A finger that is not alive is left out.
  static RoutingTable of(NodeId self, std::span<const NodeId> alive, std::span<const NodeId> fingers);
  /// The first of the rising ids at or after a position, going round if need be.
  static NodeId first_from(std::span<const NodeId> ids, NodeId position);

  [[nodiscard]] NodeId successor() const { return all.front(); }
  [[nodiscard]] NodeId predecessor() const { return all.back(); }
  /// Nearest first.
  [[nodiscard]] std::span<const NodeId> successors() const;
  /// Nearest last.
  [[nodiscard]] std::span<const NodeId> predecessors() const;
  [[nodiscard]] std::vector<NodeId> neighbours() const;
  [[nodiscard]] std::span<const NodeId> fingers() const;

  /// Whether the neighbours go all the way round, as they do in a small fleet.
  [[nodiscard]] bool spans_ring() const { return all.size() < 2 * kDepth; }
  /// Whether a node at this position would be one of the neighbours.
  [[nodiscard]] bool is_near(NodeId position) const;
  /// Slot 0 aims halfway round the ring, and each next one half as far, until the successors reach.
  [[nodiscard]] std::size_t finger_slots() const;
  [[nodiscard]] NodeId finger_target(std::size_t slot) const {
    return NodeId{bits(self) + (1ULL << (63 - slot))};
  }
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
  std::vector<NodeId> all;  ///< Clockwise from this node.
};

}  // namespace hearsay
