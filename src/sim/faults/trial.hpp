#pragma once

#include <cstdint>
#include <map>
#include <string_view>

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
  /// How often each thing happened, which shows that a campaign has tried it.
  std::map<std::string_view, std::uint64_t> counts;
  Hash trace_hash{};
};

/// What the actors of one trial share.
struct Arena : Pinned {
  Arena(std::uint64_t seed, const TrialOptions& given) : options(given), simulation(seed) {}

  void say(const std::string& what) const;
  /// Counts it, and says it.
  void note(std::string_view what, Host host);
  void complain(const std::string& what);
  [[nodiscard]] bool is_usable(Host host) const {
    return simulation.is_up(host) && !simulation.is_paused(host);
  }

  const TrialOptions& options;
  Simulation simulation;
  Random& random = simulation.random();
  Trial trial;
  std::optional<wire::Key> key_file;  ///< What a host finds there when it starts.
  Signal<Host> wiped;
};

}  // namespace hearsay::sim
