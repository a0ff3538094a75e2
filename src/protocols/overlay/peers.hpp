#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "protocols/link.hpp"

namespace hearsay {

using wire::Peer;

/// What a peer has said of itself. Empty until it has.
struct Card {
  std::string name;
  Labels labels;
  std::optional<Time> born;  ///< By this node's clock; nothing if its uptime cannot be true.
  bool declines_children = false;
};

/// A peer with which a node starts out as if the two had met.
struct Acquaintance {
  wire::Contact contact;
  std::shared_ptr<const Card> card;
};

/// The peers that this node knows first-hand. A peer is alive only once it has answered us, so no rumour
/// revives the dead. Failed peers are remembered and retried for ever, which is what heals a partition.
class Peers : Pinned {
 public:
  enum class Loss : std::uint8_t {
    kDied,         ///< Nobody could reach it.
    kUnreachable,  ///< Others can reach it, but we cannot; or it said goodbye.
    kRestarted,    ///< Its session ended, and it will probably answer again at once.
    kForgotten,
  };

  struct Failed {
    Peer peer;
    Time since;
    Time retry_at;
    bool announced = false;  ///< False while it may only be restarting.
  };

  /// `self.contact.address` is where we listen; peers correct it when that is a wildcard.
  Peers(Env& env, Link& link, Peer self, bool declines_children, const std::vector<Peer>& remembered);

  /// Raises no signal. Each of them must do the same for this node.
  void assume(std::span<const Acquaintance> acquaintances);

  /// Ordered delivery to a live peer; nothing otherwise.
  void send(NodeId peer, const wire::Message& message);
  /// Tries a node that someone else has mentioned.
  void meet(const wire::Contact& contact);
  void lose(NodeId peer, Loss loss);
  void forget_failed(NodeId peer);

  void on(const wire::Contact& from, const wire::Ping& ping);
  void on(const wire::Contact& from, const wire::Pong& pong);
  void on(const wire::Contact& from, const wire::Introduction& introduction);

  [[nodiscard]] const Peer& self() const { return self_; }
  [[nodiscard]] bool is_alive(NodeId peer) const { return alive_.find(peer) != nullptr; }
  /// Rising. The link has their addresses.
  [[nodiscard]] const std::vector<NodeId>& alive() const { return alive_.ids(); }
  [[nodiscard]] const Card& card(NodeId peer) const;
  /// Of this node or a peer; zero if it is not known.
  [[nodiscard]] Duration age(NodeId node, Time at) const;
  [[nodiscard]] const std::map<NodeId, Failed>& failed() const { return failed_; }
  [[nodiscard]] std::vector<Peer> worth_remembering() const;
  /// 0 when there is none.
  NodeId random_alive();

  std::optional<Weibull> lifetimes;  ///< The fleet's, in seconds, once they are known.

  Signal<NodeId> up;
  Signal<NodeId> introduced;
  Signal<const Peer&, Loss> leaving;  ///< Just before `down`, while the ring still has it.
  Signal<const Peer&, Loss> down;
  Signal<NodeId> reunited;  ///< Up, and not through the ring: it may belong to another one.
  Signal<> changed;

 private:
  struct Invitation {
    wire::Contact contact;
    int tries = 0;
  };

  [[nodiscard]] Peer describe(NodeId peer) const;
  bool revive(const wire::Contact& contact);
  void introduce(const wire::Contact& to, bool is_reply);
  void remember(Peer peer, bool announced);
  void invite_again();
  void retry_failed();

  Env& env_;
  Link& link_;
  Peer self_;
  bool listens_on_wildcard_;
  bool declines_children_;
  Time readdressed_at_ = kLongAgo;
  IdMap<std::shared_ptr<const Card>> alive_;
  std::map<NodeId, Failed> failed_;
  std::map<NodeId, Invitation> invited_;
  Timer invite_timer_;
  Timer retry_timer_;
};

}  // namespace hearsay
