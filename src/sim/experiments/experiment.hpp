#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/id.hpp"
#include "json/json.hpp"

namespace hearsay::sim {

struct Point {
  double seconds = 0;
  double accuracy = 0;  ///< In percent, over the time since the last point.
  double messages = 0;  ///< For each node and sub-epoch, likewise.
  std::optional<double> value;
};

struct Measurement {
  std::map<std::string, double> figures;  ///< docs/simulator.md says what each means.
  std::vector<Point> timeline;            ///< A point for each sub-epoch.
  std::vector<Point> first_change;        ///< A point for each second at the start of the second epoch.
  Hash trace_hash{};
};

/// Throws InputError if `run_experiment` would, without running anything.
void check_experiment(const Json& settings, const std::string& algorithm);

/// One algorithm on one case of a scenario. The seed alone decides the tree and the data.
/// `advance` is told each further share of the run as it is done.
Measurement run_experiment(const Json& settings, const std::string& algorithm, std::uint64_t seed,
                           const std::function<void(double)>& advance);

}  // namespace hearsay::sim
