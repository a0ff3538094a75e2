#pragma once

#include <optional>
#include <string>

#include "sim/central.hpp"

/// What must hold once faults have stopped. Each check looks at the live nodes from outside, and returns the
/// first thing that it finds wrong.
namespace hearsay::sim {

using Complaint = std::optional<std::string>;

/// Every node's neighbours are exactly those of the true ring.
Complaint check_ring(const Simulation& simulation);
/// There is one root, every edge is open at both ends, and every node knows how many are in reach.
Complaint check_tree(const Simulation& simulation);
/// Every node holds the same rules, models, states and roster.
Complaint check_registry(const Simulation& simulation);
/// Every node's verdict is the central one.
Complaint check_verdicts(const Simulation& simulation, const Central& central);
/// Every node shows the state that the central verdict and the coverage call for.
Complaint check_states(const Simulation& simulation, const Central& central);

}  // namespace hearsay::sim
