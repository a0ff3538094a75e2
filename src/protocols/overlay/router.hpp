#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "protocols/overlay/ring.hpp"

namespace hearsay {

struct Owner {
  wire::Contact contact;
  std::string name;
  std::uint32_t hops = 0;
  std::vector<wire::Contact> candidates;
};

/// Recursive Chord lookups, and a node's search for its own place, which joins it to a ring or merges two.
///
/// A lookup's first try is not acknowledged, which halves its cost. Later tries are, so that the node before
/// a dead hop finds out.
class Router : Pinned {
 public:
  Router(Env& env, Link& link, Peers& peers, Ring& ring);

  /// `done` gets nothing if no owner answers.
  void lookup(NodeId key, std::function<void(std::optional<Owner>)> done);
  /// Up to `most` of the nodes just past the target that are likeliest to last; with 0, the target's owner.
  /// `found` runs only if there is an answer.
  void find_fingers(NodeId target, std::uint8_t most, std::function<void(std::vector<wire::Contact>)> found);

  void on(const wire::Contact& from, const wire::Lookup& lookup);
  void on(const wire::Contact& from, const wire::Found& found);

  Signal<NodeId> hopped;  ///< A lookup for a user has been sent to this peer.

 private:
  struct Request {
    Request(Router& router, std::uint32_t number)
        : timer(router.env_, [&router, number] { router.attempt(number); }) {}

    wire::Lookup lookup;
    NodeId through{};  ///< For a node that looks itself up.
    int attempts = 0;
    std::function<void(std::optional<Owner>)> done;
    Timer timer;
  };

  void start(const wire::Lookup& lookup, NodeId through, std::function<void(std::optional<Owner>)> done);
  void attempt(std::uint32_t number);
  void finish(std::uint32_t number, std::optional<Owner> owner);
  void rejoin();
  [[nodiscard]] std::optional<NodeId> next_hop(NodeId key, NodeId skip) const;
  void forward(NodeId hop, const wire::Lookup& lookup);
  [[nodiscard]] std::vector<wire::Contact> recommend(const wire::Lookup& lookup) const;

  Env& env_;
  Link& link_;
  Peers& peers_;
  Ring& ring_;
  std::map<std::uint32_t, Request> requests_;
  std::uint32_t last_request_ = 0;
  NodeId rejoin_through_{};
  Time rejoined_at_ = kLongAgo;
  Timer rejoin_timer_;
};

}  // namespace hearsay
