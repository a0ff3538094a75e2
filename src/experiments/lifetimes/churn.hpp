#pragma once

#include <vector>

#include "json/fields.hpp"
#include "sim/simulation.hpp"

namespace hearsay::sim {

/// A scenario's `[churn]`: when nodes crash, and when others start.
class Churn {
 public:
  /// Throws InputError.
  explicit Churn(Fields fields);

  /// The running hosts begin their first lives now. This and the simulation must outlast the run.
  void start(Simulation& simulation, const NodeConfig& config, Random& random) const;

  [[nodiscard]] bool restarts_hosts() const { return !machines_.empty(); }

 private:
  struct Session {
    Duration start{};
    Duration length{};
    bool ends = true;
  };

  void live_and_be_replaced(Simulation& simulation, Host host, const NodeConfig& config,
                            Random& random) const;
  void replay(Simulation& simulation, const NodeConfig& config, Random& random) const;

  Weibull lifetimes_;
  std::vector<std::vector<Session>> machines_;  // From a trace, each in order of time.
};

}  // namespace hearsay::sim
