#pragma once

#include <cstddef>
#include <string>

namespace hearsay::sim {

/// Made-up readings of a power grid, a quarter of an hour apart: demand_mw, wind_mw and co2_tph. The relation
/// between them holds for the first third of the rows, drifts through the second, and holds again in the
/// last.
std::string grid_like_csv(std::size_t rows);

}  // namespace hearsay::sim
