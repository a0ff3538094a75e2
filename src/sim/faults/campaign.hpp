#pragma once

#include "sim/faults/trial.hpp"

namespace hearsay::sim {

/// One random fleet with random watches. A saboteur breaks it while an editor changes it and an inquirer asks
/// it questions. Then the faults stop, and it must come to the central answers and stay there.
Trial run_trial(std::uint64_t seed, const TrialOptions& options);

}  // namespace hearsay::sim
