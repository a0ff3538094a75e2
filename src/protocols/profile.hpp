#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/time.hpp"
#include "hearsay/weibull.hpp"

namespace hearsay {

enum class FingerUpkeep : std::uint8_t {
  kAdaptive,    ///< Keep a live finger, ping it as its hazard calls for, and prefer old and near peers.
  kFixed,       ///< Chord: look each finger up again every `finger_refresh`.
  kLogSquared,  ///< The slides: the same, every ln²μ seconds.
};

/// Every period and timeout of the protocols. The defaults are the `lan` profile.
struct Profile {
  // The link
  Duration ack_delay = 25ms;
  Duration first_resend = 400ms;  ///< Until a round trip has been measured.
  Duration give_up = 8s;

  // Liveness
  Duration heartbeat = 1s;
  Duration probe_gap = 250ms;
  Duration parent_check = 5s;
  Duration table_check = 15s;   ///< One neighbour is pinged this often.
  Duration failed_retry = 10s;  ///< In the long run, one failed peer is tried this often.
  Duration seed_retry = 30s;    ///< The longest wait of a node that is alone.

  // The ring and the tree
  Duration stabilise = 15s;
  Duration rejoin = 90s;
  Duration settle = 500ms;  ///< Changes this close together are passed on as one.
  Duration repair = 60s;
  Duration collect_limit = 3s;

  // Fingers
  FingerUpkeep finger_upkeep = FingerUpkeep::kAdaptive;
  Duration finger_refresh = 3min;  ///< For each. Until lifetimes are known, every kind of upkeep uses it.
  double stale_share = 0.01;       ///< Adaptive upkeep lets about this share of fingers point at the dead.

  // Gossip and coordinates
  Duration gossip_round = 500ms;
  Duration probe_first = 200ms;  ///< Between a new node's probes. The wait grows to `probe_rest`.
  Duration probe_rest = 60s;

  // Watches
  Duration bucket = 1s;        ///< L: the least time between two routine reports of one watch.
  Duration merge_wait = 30ms;  ///< For each level below a node, so that its children's reports merge.

  /// How long to leave a finger alone that has just been found alive at this age.
  [[nodiscard]] Duration finger_interval(const std::optional<Weibull>& lifetimes, Duration age) const;
  /// A peer that has this node in its table is heard from within this time.
  [[nodiscard]] Duration longest_silence() const { return 100 * table_check; }
};

/// These throw InputError for an unknown name.
Profile profile_named(std::string_view name);
FingerUpkeep finger_upkeep_named(std::string_view name);

}  // namespace hearsay
