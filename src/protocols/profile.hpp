#pragma once

#include <string_view>

#include "core/time.hpp"

namespace hearsay {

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
  Duration table_check = 15s;   ///< One routing peer is pinged this often.
  Duration failed_retry = 10s;  ///< In the long run, one failed peer is tried this often.
  Duration seed_retry = 30s;    ///< The longest wait of a node that is alone.

  // The ring and the tree
  Duration stabilise = 15s;
  Duration finger_refresh = 40s;
  Duration rejoin = 90s;
  Duration settle = 500ms;  ///< Changes this close together are passed on as one.
  Duration repair = 60s;
  Duration collect_limit = 3s;

  // Gossip and coordinates
  Duration gossip_round = 500ms;
  Duration probe_first = 200ms;  ///< Between a new node's probes. The wait grows to `probe_rest`.
  Duration probe_rest = 60s;

  // Watches
  Duration bucket = 1s;        ///< L: the least time between two routine reports of one watch.
  Duration merge_wait = 30ms;  ///< For each level below a node, so that its children's reports merge.
};

/// Throws InputError for an unknown name.
Profile profile_named(std::string_view name);

}  // namespace hearsay
