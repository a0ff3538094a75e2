#include "protocols/overlay/ring.hpp"

#include <algorithm>

namespace hearsay {

Ring::Ring(Env& env, Link& link, Peers& peers, Detector& detector, bool discovers)
    : env_(env),
      link_(link),
      peers_(peers),
      detector_(detector),
      discovers_(discovers),
      table_{.self = env.self()},
      stabilise_wait_(env.profile().settle, env.profile().stabilise),
      stabilise_timer_(env, [this] { stabilise(); }),
      check_timer_(env, [this] { check_one_peer(); }) {
  peers.up.listen([this](NodeId /*peer*/) { rebuild(); });
  peers.down.listen([this](const Peer& peer, Peers::Loss loss) { on_down(peer, loss); });
  if (discovers) check_timer_.after(scaled(env.profile().table_check, env.random().between(0.25, 1.25)));
}

void Ring::assume() {
  table_ = RoutingTable::of(env_.self(), peers_.alive(), {});
  shared_with_successor_ = table_.successor();
  shared_with_predecessor_ = table_.predecessor();
  stabilise_wait_.skip_to_longest();
  stabilise_timer_.after(env_.random().between(0s, env_.profile().stabilise));
  changed();
}

void Ring::set_fingers(std::vector<NodeId> by_slot) {
  fingers_ = std::move(by_slot);
  rebuild();
}

void Ring::set_finger(std::size_t slot, NodeId peer) {
  fingers_.resize(std::max(slot + 1, table_.finger_slots()));
  fingers_[slot] = peer;
  rebuild();
}

void Ring::rebuild() {
  RoutingTable table = RoutingTable::of(env_.self(), peers_.alive(), fingers_);
  if (table == table_) return;
  if (discovers_ && table.neighbours() != table_.neighbours()) {
    stabilise_wait_.reset();
    const bool new_partner = !table.all.empty() && (table.successor() != shared_with_successor_ ||
                                                    table.predecessor() != shared_with_predecessor_);
    stabilise_timer_.within(new_partner ? env_.profile().ack_delay : 4 * env_.profile().settle);
  }
  table_ = std::move(table);
  changed();
}

void Ring::on_down(const Peer& peer, Peers::Loss loss) {
  const NodeId id = peer.contact.id;
  const bool was_successor = !table_.all.empty() && table_.successor() == id;
  if (id == shared_with_successor_) shared_with_successor_ = {};
  if (id == shared_with_predecessor_) shared_with_predecessor_ = {};
  rebuild();
  if (!discovers_ || !was_successor || loss != Peers::Loss::kDied) return;
  // Our neighbours are nearly all of its neighbours.
  for (const NodeId neighbour : table_.neighbours()) {
    link_.post(neighbour, wire::Obituary{id, peer.contact.incarnation});
  }
}

void Ring::stabilise() {
  if (table_.all.empty()) return;
  const NodeId successor = table_.successor();
  const NodeId predecessor = table_.predecessor();
  if (std::exchange(shared_with_successor_, successor) != successor) {
    share_with(successor, true);
  } else {
    peers_.send(successor, wire::NeighbourDigest{table_.digest_for_successor()});
  }
  if (std::exchange(shared_with_predecessor_, predecessor) != predecessor && predecessor != successor) {
    share_with(predecessor, true);
  }
  stabilise_timer_.after(env_.random().jitter(stabilise_wait_.next()));
}

void Ring::share_with(NodeId peer, bool wants_reply) {
  wire::Neighbours message{.wants_reply = wants_reply};
  for (const NodeId neighbour : table_.neighbours()) {
    if (neighbour != peer) message.contacts.push_back(link_.contact(neighbour));
  }
  peers_.send(peer, message);
}

void Ring::on(const wire::Contact& from, const wire::NeighbourDigest& digest) {
  if (digest.digest != table_.digest_for_predecessor()) share_with(from.id, true);
}

void Ring::on(const wire::Contact& from, const wire::Neighbours& neighbours) {
  if (neighbours.wants_reply) share_with(from.id, false);
  for (const wire::Contact& contact : neighbours.contacts) {
    if (table_.is_near(contact.id)) peers_.meet(contact);
  }
  // A neighbour that our partner does not list may have died without our hearing of it.
  for (const NodeId neighbour : table_.neighbours()) {
    const bool listed = std::ranges::count(neighbours.contacts, neighbour, &wire::Contact::id) > 0;
    if (!listed && env_.now() - link_.last_heard(neighbour) > env_.profile().parent_check) {
      detector_.check(neighbour);
    }
  }
}

void Ring::check_one_peer() {
  const Duration period = env_.profile().table_check;
  check_timer_.after(env_.random().jitter(period));
  if (table_.all.empty()) return;
  const auto heard = [this](NodeId peer) { return link_.last_heard(peer); };
  const NodeId quietest = std::ranges::min(table_.neighbours(), {}, heard);
  detector_.check(quietest);
  checking(link_.contact(quietest));

  // A peer that is in nobody's table is of no use to anyone.
  const Time unused_since = env_.now() - env_.profile().longest_silence();
  if (unused_since < env_.started()) return;
  std::vector<NodeId> unused;
  for (const NodeId id : peers_.alive()) {
    if (heard(id) < unused_since && std::ranges::count(table_.all, id) == 0) unused.push_back(id);
  }
  for (const NodeId id : unused) peers_.lose(id, Peers::Loss::kForgotten);
}

}  // namespace hearsay
