#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/simulation.hpp"

namespace hearsay::sim {

/// The answer that a server holding every live node's raw rows would give.
///
/// It shares the rule's parser with the nodes and none of their arithmetic: it keeps each row, sorts for
/// percentiles, and makes two passes in long double for variances.
class Central : Pinned {
 public:
  struct Truth {
    Verdict verdict = Verdict::kNone;
    std::optional<double> value;
    std::uint64_t rows = 0;
    /// False when the value is within rounding of the threshold, or a row is about to leave a time window.
    bool certain = true;
  };

  explicit Central(Simulation& simulation);

  /// Gives the rows to the host's node, and keeps them for each watch that is active there.
  void feed(Host host, const std::string& stream, const Rows& rows);

  /// For the watch as some node has it, over the live hosts. An ungrouped watch has the one group "".
  [[nodiscard]] std::map<std::string, Truth> truth(const Watch& watch) const;

  /// The share of live nodes whose verdicts on the watch are these.
  [[nodiscard]] double agreeing(const std::string& watch, const std::map<std::string, Truth>& truths) const;
  /// A node has verdicts only on the groups of its subtree, and it takes a state to say `unknown`.
  static bool agrees(const Watch& watch, const std::string& group, const Truth& truth);

  struct Row {
    Time arrived;
    double weight = 1;
    std::vector<double> terms;
  };

 private:
  struct Kept {
    std::pair<std::uint64_t, NodeId> generation;
    std::map<std::pair<std::string, std::size_t>, std::deque<Row>> windows;  ///< By group and source.
  };

  void keep(Host host, const Watch& watch, std::size_t source, const Rows& rows);

  Simulation& simulation_;
  std::map<Host, std::map<std::string, Kept>> kept_;
};

}  // namespace hearsay::sim
