#pragma once

#include "core/backoff.hpp"
#include "protocols/overlay/detector.hpp"
#include "protocols/overlay/routing_table.hpp"

namespace hearsay {

/// Keeps the neighbours right. A node swaps its whole set with each new successor or predecessor, and from
/// then on only compares a hash with its successor.
class Ring : Pinned {
 public:
  /// Without `discovers`, the ring holds only the peers that the node was given or that came to it.
  Ring(Env& env, Link& link, Peers& peers, Detector& detector, bool discovers);

  /// Takes the peers that are alive now as a ring that has come to rest.
  void assume();
  void set_fingers(std::vector<NodeId> by_slot);
  void set_finger(std::size_t slot, NodeId peer);

  void on(const wire::Contact& from, const wire::NeighbourDigest& digest);
  void on(const wire::Contact& from, const wire::Neighbours& neighbours);

  [[nodiscard]] const RoutingTable& table() const { return table_; }
  /// 0 for none. It may have died.
  [[nodiscard]] NodeId finger(std::size_t slot) const {
    return slot < fingers_.size() ? fingers_[slot] : NodeId{};
  }
  [[nodiscard]] bool discovers() const { return discovers_; }

  Signal<> changed;
  /// A routine ping is about to go, and others may share its datagram.
  Signal<const wire::Contact&> checking;

 private:
  void rebuild();
  void on_down(const Peer& peer, Peers::Loss loss);
  void share_with(NodeId peer, bool wants_reply);
  void stabilise();
  void check_one_peer();

  Env& env_;
  Link& link_;
  Peers& peers_;
  Detector& detector_;
  bool discovers_;
  RoutingTable table_;
  std::vector<NodeId> fingers_;
  NodeId shared_with_successor_{};
  NodeId shared_with_predecessor_{};
  Backoff stabilise_wait_;
  Timer stabilise_timer_;
  Timer check_timer_;
};

}  // namespace hearsay
