#pragma once

#include "protocols/overlay/peers.hpp"

namespace hearsay {

/// Settles who owns an id. A node that peers know from a later incarnation was either restored from a backup,
/// and takes a higher one, or cloned, in which case the agent that started later stops.
class Twins : Pinned {
 public:
  Twins(Env& env, Link& link);

  void on(const wire::Contact& from, const wire::Outranked& outranked);
  /// From another id, this means nothing.
  void on(const wire::Contact& /*from*/, const wire::Twin& /*twin*/) {}

  Signal<const Address&> heard_self;  ///< Our own datagram came back from this address.
  Signal<> reincarnated;

 private:
  void on_own_id(const Address& from, const wire::Header& header, const wire::Message* message);
  void challenge();
  void outrank(std::uint32_t incarnation);

  Env& env_;
  Link& link_;
  wire::Contact rival_;
  int challenges_ = 0;
  std::uint32_t reported_boot_ = 0;
  Timer timer_;
};

}  // namespace hearsay
