#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "core/backoff.hpp"
#include "protocols/overlay/ring.hpp"

namespace hearsay {

struct Owner {
  wire::Contact contact;
  std::string name;
  std::uint32_t hops = 0;
};

/// Recursive Chord lookups, and the upkeep that is made of them: fingers, and a node's search for its own
/// place, which joins it to a ring or merges two rings.
class Router : Pinned {
 public:
  Router(Env& env, Link& link, Peers& peers, Ring& ring);

  /// `done` gets nothing if no owner answers.
  void lookup(NodeId key, std::function<void(std::optional<Owner>)> done);

  void on(const wire::Contact& from, const wire::Lookup& lookup);
  void on(const wire::Contact& from, const wire::Found& found);

 private:
  struct Request {
    Request(Router& router, std::uint32_t number)
        : timer(router.env_, [&router, number] { router.attempt(number); }) {}

    NodeId key{};
    NodeId through{};  ///< For a node that looks itself up.
    int attempts = 0;
    std::function<void(std::optional<Owner>)> done;
    Timer timer;
  };

  void start(NodeId key, NodeId through, std::function<void(std::optional<Owner>)> done);
  void attempt(std::uint32_t number);
  void finish(std::uint32_t number, std::optional<Owner> owner);
  void rejoin();
  void refresh_finger();

  Env& env_;
  Link& link_;
  Peers& peers_;
  Ring& ring_;
  std::map<std::uint32_t, Request> requests_;
  std::uint32_t last_request_ = 0;
  NodeId rejoin_through_{};
  Time rejoined_at_ = kLongAgo;
  std::size_t next_finger_ = 0;
  Backoff finger_wait_;
  Timer rejoin_timer_;
  Timer finger_timer_;
};

}  // namespace hearsay
