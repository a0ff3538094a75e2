#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "experiments/recording.hpp"
#include "node/watch/records.hpp"
#include "protocols/traffic.hpp"

namespace hearsay::sim {

/// As things stand at the period's end.
struct ReplayedPeriod {
  State state = State::kUnknown;
  std::string reason;
  std::optional<double> value;
  double agreeing = 1;  ///< The share of nodes whose verdicts are the central ones.
  std::uint64_t rows = 0;
  bool fired = false;  ///< At any time in the period: a refit may have resolved it since.
  std::uint32_t model_version = 0;
  std::vector<std::string> firing_groups;
  Usage traffic;
};

struct Replayed {
  std::vector<ReplayedPeriod> periods;
  std::optional<Model> first_model;
  std::uint64_t skipped = 0;
  Usage traffic;  ///< All that the watch caused, and none of the fleet's upkeep.
};

/// Each period's rows replace the last's. A formula with no given model is fitted on the first period; if
/// that cannot be done, this throws InputError. The spec's window is ignored.
Replayed replay(const Recording& recording, WatchSpec spec, const std::optional<LinearModel>& model,
                std::uint64_t seed, const std::function<void(double)>& progress);

}  // namespace hearsay::sim
