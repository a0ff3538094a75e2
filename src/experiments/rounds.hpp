#pragma once

#include <numeric>
#include <vector>

#include "core/random.hpp"
#include "stats/holding.hpp"

/// Gossip as the slides model it: in each round every node in turn trades with a uniformly random other, at
/// once and with no loss.
namespace hearsay::sim {

/// Calls `exchange(starter, other)` once for each node.
template <class Exchange>
void gossip_round(std::size_t nodes, Random& random, const Exchange& exchange) {
  for (std::size_t node = 0; node < nodes && nodes > 1; ++node)
    exchange(node, (node + 1 + random.below(nodes - 1)) % nodes);
}

/// What agents do. Returns the number of summaries sent.
template <class Summary>
int average(Holding<Summary>& starter, Holding<Summary>& other, GossipMode mode) {
  const auto offer = starter.offer(mode);
  const auto reply = other.trade(mode, offer);
  if (reply) starter.merge(*reply);
  return (offer ? 1 : 0) + (reply ? 1 : 0);
}

/// What the slides print: both keep the sum. Returns the number of summaries sent.
template <class Summary>
int add_copies(Holding<Summary>& starter, Holding<Summary>& other) {
  starter.merge(other);
  other = starter;
  return 2;
}

}  // namespace hearsay::sim
