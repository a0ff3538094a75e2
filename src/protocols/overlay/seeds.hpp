#pragma once

#include <set>
#include <vector>

#include "core/backoff.hpp"
#include "protocols/overlay/tree.hpp"
#include "protocols/overlay/twins.hpp"

namespace hearsay {

/// Knocks at the addresses that the node was told to join: eagerly while it is alone, and rarely ever after,
/// in case two parts of the fleet have never met.
class Seeds : Pinned {
 public:
  Seeds(Env& env, Link& link, Peers& peers, Tree& tree, Twins& twins, bool must_join);

  void set(const std::vector<Address>& addresses);
  /// Also for a transport that knows that there is nobody to join.
  void mark_joined();

  /// Whether the node has been part of a fleet since it started, or was left to found one.
  [[nodiscard]] bool joined() const { return joined_; }

  Signal<> on_joined;

 private:
  void knock();

  Env& env_;
  Link& link_;
  Peers& peers_;
  bool joined_;
  std::set<Address> addresses_;
  std::set<Address> own_addresses_;
  int unanswered_ = 0;
  Backoff wait_;
  Timer timer_;
};

}  // namespace hearsay
