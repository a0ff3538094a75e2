#pragma once

#include <cstdint>

#include "sim/checks.hpp"

namespace hearsay::sim {

struct TrialOptions {
  std::size_t most_nodes = 200;
  Duration faults_for = 60s;
  Algorithm algorithm = Algorithm::kLend;
  /// Called for each fault and each event, to follow one seed.
  std::function<void(const std::string&)> narrate;
};

struct Trial {
  Complaint complaint;
  std::size_t nodes = 0;
  Duration healed_after{};  ///< From the last fault until ring, tree and verdicts were right.
  std::uint64_t collects = 0;
  std::uint64_t alerts = 0;
  Hash trace_hash{};
};

/// One random fleet with random watches. It suffers loss, duplication, reordering, crashes, restarts, pauses,
/// partitions and changes of rule; then the faults stop, and it must come to the central answer and stay
/// there.
Trial run_trial(std::uint64_t seed, const TrialOptions& options);

}  // namespace hearsay::sim
