#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/simulation.hpp"

namespace hearsay::sim {

/// Compares the nodes' verdicts and states with the truth, many times a second. To be that quick it pools the
/// nodes' own tallies; `Central`, which the fault trials use, is the independent check on those.
/// It looks at watches without `by`.
class Observer : Pinned {
 public:
  struct Sample {
    double accuracy = 1;          ///< The share of nodes' verdicts that are the true ones.
    std::optional<double> value;  ///< Of the first watch.
  };

  explicit Observer(Simulation& simulation);

  void data_changed() { stale_ = true; }
  Sample sample();

  /// For each time that a true verdict became a breach, how long until every node showed it as confirmed.
  [[nodiscard]] const std::vector<Duration>& confirmations() const { return confirmations_; }

 private:
  struct Watched {
    std::vector<const RunningWatch*> at_nodes;
    Judgement truth;
    Time unconfirmed_since = kNever;
  };

  void find_watches();
  void judge(Watched& watched);

  Simulation& simulation_;
  std::map<std::string, Watched> watched_;
  bool rearranged_ = true;
  bool stale_ = true;
  Time sampled_at_;
  std::vector<Duration> confirmations_;
};

}  // namespace hearsay::sim
