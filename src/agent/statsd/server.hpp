#pragma once

#include "agent/statsd/socket.hpp"

#include "ingest/statsd.hpp"

namespace hearsay::ingest {

/// Takes StatsD from a socket into a node, and tells of what was dropped or rejected on the way.
class StatsdServer : Pinned {
 public:
  /// `on_waiting` should lead to a call of `deliver`.
  StatsdServer(asio::io_context& loop, const HostPort& where, Dialect dialect, Context& context,
               std::function<void()> on_waiting);

  /// Within a call into the node.
  void deliver(Intake& intake);

  [[nodiscard]] Address address() const { return socket_.address(); }
  [[nodiscard]] Tallies tallies() const;

 private:
  Context& context_;
  StatsdReader reader_;
  std::uint64_t dropped_ = 0;
  Time warned_at_ = kLongAgo;
  StatsdSocket socket_;
};

}  // namespace hearsay::ingest
