#pragma once

#include <map>
#include <optional>

#include "agent/alerts/alert.hpp"
#include "node/node.hpp"

namespace hearsay::alerts {

struct Thresholds {
  double least_coverage = 0.9;
  Duration silence =
      1min;  ///< How long low coverage, or a watch with no verdict, lasts before it is an alert.
};

/// Reads from a node what should page: breaches, watches with no data, and low coverage.
class Conditions {
 public:
  struct Finding {
    /// Nothing while it is in doubt. An alert then neither fires nor resolves.
    std::optional<Alert> alert;
    std::string watch;  ///< Whose value and worst nodes describe it, if any.
    std::optional<std::string> group;
  };

  /// By labels. What is not here is known to be well.
  std::map<Labels, Finding> find(Node& node, const Thresholds& thresholds,
                                 const std::map<Labels, Alert>& firing);

 private:
  /// Whether the condition has now lasted so long.
  bool has_lasted(const Labels& labels, Time now, Duration length);
  void find_in_watch(const Fleet& fleet, const RunningWatch& running, const Thresholds& thresholds);
  void find_low_coverage(Fleet& fleet, const Thresholds& thresholds, bool fires);

  std::map<Labels, Time> since_;
  std::map<Labels, Finding> found_;
};

}  // namespace hearsay::alerts
