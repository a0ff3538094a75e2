#pragma once

#include "sim/simulation.hpp"

/// What a fleet would do without a monitoring algorithm. These exist only in the simulator.
namespace hearsay::sim {

/// Recomputes the verdict from scratch in every period: one convergecast and one broadcast, 2(n - 1)
/// messages. It relies on the nodes' clocks agreeing, as simulated ones do.
MonitorFactory periodic_recomputation(Time first, Duration period);

/// The bytes with which the node would push every watch's sums to a server once: in our own encoding, packed,
/// sealed, with IP headers, and with no acknowledgement.
std::uint64_t bytes_of_one_push(const Node& node);

}  // namespace hearsay::sim
