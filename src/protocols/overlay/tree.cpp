#include "protocols/overlay/tree.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/limits.hpp"

namespace hearsay {

Tree::Tree(Env& env, Link& link, Peers& peers, Detector& detector, Ring& ring)
    : env_(env),
      link_(link),
      peers_(peers),
      detector_(detector),
      ring_(ring),
      choose_timer_(env, [this] { choose_parent(); }),
      tell_timer_(env, [this] { tell_parent(); }),
      check_timer_(env, [this] { check_parent(); }) {
  // A joining node meets its neighbours in a burst; it need not try each as a parent.
  ring.changed.listen([this] {
    choose_timer_.within(2 * env_.profile().ack_delay);
    tell_timer_.within(env_.profile().settle);
  });
  peers.introduced.listen([this](NodeId peer) {
    if (peer == parent_ && peers_.card(peer).declines_children) choose_timer_.after(0s);
  });
  peers.down.listen([this](const Peer& peer, Peers::Loss /*loss*/) { drop_edge(peer.contact.id); });
}

bool Tree::is_open(NodeId peer) const {
  if (peer == parent_) return parent_open_;
  const auto child = children_.find(peer);
  return child != children_.end() && child->second.open;
}

std::vector<NodeId> Tree::edges() const {
  std::vector<NodeId> edges;
  edges.reserve(children_.size() + 1);
  for (const auto& [id, child] : children_) edges.push_back(id);
  if (!is_root()) edges.push_back(parent_);
  return edges;
}

wire::Subtree Tree::subtree() const {
  wire::Subtree total{.size = 1};
  for (const auto& [id, child] : children_) {
    total.size += child.subtree.size;
    total.height = std::max(total.height, child.subtree.height + 1);
  }
  return total;
}

void Tree::choose_parent() {
  std::erase_if(refused_until_, [this](const auto& entry) { return entry.second <= env_.now(); });
  for (const auto& [id, until] : refused_until_) choose_timer_.no_later_than(until);

  NodeId best{};
  for (const NodeId peer : std::views::reverse(ring_.table().all)) {
    if (peer < env_.self() || refused_until_.contains(peer)) continue;
    const bool is_willing = !peers_.card(peer).declines_children;
    if (is_willing || best == NodeId{}) best = peer;
    if (is_willing) break;
  }
  if (best == parent_) return;
  const NodeId old = std::exchange(parent_, best);
  peers_.send(old, wire::Detach{});
  if (std::exchange(parent_open_, false)) closed(old);
  told_ = {};
  tell_parent();
  check_parent();
  parent_changed();
}

void Tree::drop_edge(NodeId peer) {
  if (peer == parent_) {
    choose_parent();
  } else if (const auto child = children_.extract(peer)) {
    if (child.mapped().open) closed(peer);
    on_children_changed();
  }
}

void Tree::open(NodeId peer) {
  const auto child = children_.find(peer);
  if (peer != parent_ && child == children_.end()) return;
  if (!std::exchange(peer == parent_ ? parent_open_ : child->second.open, true)) opened(peer);
}

void Tree::on(const wire::Contact& from, const wire::Subtree& subtree) {
  if (from.id > env_.self()) return;
  if (!children_.contains(from.id) && children_.size() >= limits::kChildren) {
    peers_.send(from.id, wire::Detach{});
    return;
  }
  children_[from.id].subtree = subtree;
  on_children_changed();
}

void Tree::on(const wire::Contact& from, const wire::Detach& /*detach*/) {
  if (from.id == parent_) refused_until_[from.id] = env_.now() + (10 * env_.profile().repair);
  drop_edge(from.id);
}

void Tree::on_children_changed() {
  tell_timer_.within(env_.profile().settle / 2);
  resized();
}

void Tree::tell_parent() {
  if (const wire::Subtree now = subtree(); std::exchange(told_, now) != now) peers_.send(parent_, now);

  // The root beats to its heir, the child that would take its place.
  const NodeId watcher = !is_root() || children_.empty() ? parent_ : children_.rbegin()->first;
  std::set<NodeId> mourners;
  for (const auto& [id, child] : children_) mourners.insert(id);
  if (const RoutingTable& table = ring_.table(); !table.all.empty()) {
    mourners.insert({table.successor(), table.predecessor()});
  }
  mourners.erase(watcher);
  std::vector<wire::Contact> contacts;
  contacts.reserve(mourners.size());
  for (const NodeId id : mourners) contacts.push_back(link_.contact(id));
  detector_.beat_to(watcher, std::move(contacts));
}

// The backstop for when the parent's own watcher is gone too, or is on the far side of a partition.
void Tree::check_parent() {
  if (is_root()) return;
  const Duration period = env_.profile().parent_check;
  const Time overdue = link_.last_heard(parent_) + period;
  if (overdue <= env_.now()) detector_.check(parent_);
  check_timer_.at(overdue > env_.now() ? overdue : env_.now() + period);
}

}  // namespace hearsay
