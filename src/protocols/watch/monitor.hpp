#pragma once

#include <functional>
#include <optional>
#include <string>

#include "protocols/overlay/overlay.hpp"
#include "stats/boundary.hpp"

namespace hearsay {

/// The part of the network that one group of one watch sees.
struct Port {
  Overlay& overlay;
  std::uint64_t tag = 0;
  std::string group;
  std::function<void()> on_change;

  void send(NodeId peer, const wire::WatchBody& body) const {
    overlay.peers.send(peer, wire::WatchNews{.tag = tag, .group = group, .body = body});
  }

  [[nodiscard]] Time bucket_empties(Time last_turn) const { return last_turn + overlay.env.profile().bucket; }

  /// The leaky bucket, and a short wait in which the children's reports can merge.
  [[nodiscard]] Time next_turn(Time last_turn) const {
    const Profile& profile = overlay.env.profile();
    const Duration merging = std::min(profile.bucket, profile.merge_wait * overlay.tree.subtree().height);
    return std::max(bucket_empties(last_turn), overlay.env.now() + merging);
  }

  /// The heartbeat to the parent, if that comes soon after `turn`. All watches' news then shares its
  /// datagram.
  [[nodiscard]] Time next_ride(Time turn) const {
    const Profile& profile = overlay.env.profile();
    if (profile.heartbeat > profile.bucket) return turn;
    Time beat = overlay.detector.next_heartbeat();
    while (beat < turn) beat += profile.heartbeat;
    return beat;
  }
};

/// Decides which side of a boundary the fleet's pooled sums are on. Once data and tree stop changing and the
/// messages have run out, every node's verdict is the one that a central observer would give.
class Monitor {
 public:
  Monitor() = default;
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  virtual ~Monitor() = default;

  virtual void set_own(const Sums& sums) = 0;
  /// Only from the other end of an open edge.
  virtual void receive(NodeId from, const wire::WatchBody& body) = 0;
  /// The edge to this peer opened or closed: all that was said over it is void. 0 for a change of parent.
  virtual void reset_edge(NodeId peer) = 0;
  /// Empty until the node has grounds for one.
  [[nodiscard]] virtual std::optional<bool> breached() const = 0;
};

using MonitorFactory = std::function<std::unique_ptr<Monitor>(const Port&, const Boundary&)>;

}  // namespace hearsay
