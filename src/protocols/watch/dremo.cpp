#include "protocols/watch/dremo.hpp"

#include <ranges>

namespace hearsay {

Dremo::Dremo(const Port& port, const Boundary& boundary, std::vector<double> tangents)
    : port_(port),
      tree_(port.overlay.tree),
      boundary_(boundary),
      rules_(boundary, std::move(tangents)),
      timer_(port.overlay.env, [this] { act(); }) {
  for (const NodeId peer : tree_.edges()) {
    if (tree_.is_open(peer)) edges_[peer] = {};
  }
}

void Dremo::set_own(const Sums& sums) {
  own_ = sums;
  review();
}

void Dremo::receive(NodeId from, const wire::WatchBody& body) {
  if (const auto* share = std::get_if<wire::Share>(&body)) edges_[from].received = share->sums;
  review();
}

void Dremo::reset_edge(NodeId peer) {
  edges_.erase(peer);
  if (tree_.is_open(peer)) edges_[peer] = {};
  review();
}

Sums Dremo::own() const { return boundary_.pool(own_, {.excess = tree_.is_root() ? boundary_.constant : 0}); }

std::vector<std::pair<NodeId, Sums>> Dremo::messages_due() const {
  // What each neighbour may be told is all that the others said: those before it, and those after.
  std::vector<Sums> after{Sums()};
  for (const auto& [peer, edge] : std::views::reverse(edges_))
    after.push_back(boundary_.pool(edge.received, after.back()));
  Sums before = own();
  std::vector<std::pair<NodeId, Sums>> due;
  for (const auto& [peer, edge] : edges_) {
    after.pop_back();
    if (const auto sums = rules_.message(boundary_.pool(before, after.back()), edge.sent, edge.received))
      due.emplace_back(peer, *sums);
    before = boundary_.pool(before, edge.received);
  }
  return due;
}

void Dremo::review() {
  Sums knowledge = own();
  for (const auto& [peer, edge] : edges_) knowledge = boundary_.pool(knowledge, edge.received);
  const bool breached = boundary_.breached(knowledge.excess);
  if (std::exchange(breached_, breached) != breached) port_.on_change();
  // A send that the leaky bucket holds back is looked at again when it empties, whether or not more happens.
  if (timer_.due() == kNever && !messages_due().empty()) timer_.at(port_.next_turn(last_turn_));
}

void Dremo::act() {
  for (const auto& [peer, sums] : messages_due()) {
    edges_[peer].sent = sums;
    port_.send(peer, wire::Share{sums});
    last_turn_ = port_.overlay.env.now();
  }
}

}  // namespace hearsay
