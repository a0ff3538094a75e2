#pragma once

#include <optional>
#include <string>

#include "core/rows.hpp"
#include "node/watch/records.hpp"

namespace hearsay::sim {

/// Rows, and rules of every kind whose thresholds those rows keep crossing.
class RandomWatches {
 public:
  static constexpr std::string_view kStream = "data";

  struct Definition {
    WatchSpec spec;
    std::optional<LinearModel> model;
  };

  explicit RandomWatches(Random& random);

  Definition define(Algorithm algorithm);
  /// Moves the whole fleet's data toward or away from the thresholds.
  void change_regime();
  /// Each source has a bias and a noise level of its own, so nodes are unlike.
  Rows rows(std::size_t source);

 private:
  Random& random_;
  double offset_;
  double regime_ = 0;
};

}  // namespace hearsay::sim
