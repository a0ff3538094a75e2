#pragma once

#include <map>
#include <optional>
#include <vector>

#include "protocols/overlay/ring.hpp"

namespace hearsay {

/// The fleet's root key is the top of the ring, so a node's parent is the peer in its routing table with the
/// greatest id, if that is above its own. Ids rise at every hop, so no stale table can make a loop. A peer
/// that declines children is passed over, unless all above the node do.
///
/// An edge is attached as soon as the child asks, and open once both ends have the same registry.
class Tree : Pinned {
 public:
  struct Child {
    wire::Subtree subtree;
    bool open = false;
  };

  Tree(Env& env, Link& link, Peers& peers, Detector& detector, Ring& ring);

  void open(NodeId peer);

  void on(const wire::Contact& from, const wire::Subtree& subtree);
  void on(const wire::Contact& from, const wire::Detach& detach);

  [[nodiscard]] bool is_root() const { return parent_ == NodeId{}; }
  /// 0 at the root.
  [[nodiscard]] NodeId parent() const { return parent_; }
  [[nodiscard]] const std::map<NodeId, Child>& children() const { return children_; }
  [[nodiscard]] bool is_open(NodeId peer) const;
  /// The parent and the children, open or not.
  [[nodiscard]] std::vector<NodeId> edges() const;
  /// A quick estimate: while a subtree moves, it may be missed or counted twice.
  [[nodiscard]] wire::Subtree subtree() const;

  Signal<> parent_changed;
  Signal<NodeId> opened;
  Signal<NodeId> closed;
  Signal<> resized;

 private:
  void choose_parent();
  void drop_edge(NodeId peer);
  void on_children_changed();
  void tell_parent();
  void check_parent();

  Env& env_;
  Link& link_;
  Peers& peers_;
  Detector& detector_;
  Ring& ring_;
  NodeId parent_{};
  bool parent_open_ = false;
  wire::Subtree told_;
  std::map<NodeId, Child> children_;
  std::map<NodeId, Time> refused_until_;
  Timer choose_timer_;
  Timer tell_timer_;
  Timer check_timer_;
};

}  // namespace hearsay
