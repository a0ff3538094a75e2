#pragma once

#include <optional>

#include "core/backoff.hpp"
#include "node/watch/board.hpp"

namespace hearsay {

using FitResult = Collected<wire::FitQuery::Answer>;

/// The best model for the collected rows, as the watch's next version. Throws Failure when the rows or the
/// coverage cannot support one.
Model fit_model(const Fleet& fleet, const Watch& watch, const FitResult& result, Model::Origin origin);

/// Sends the model to the fleet.
void install_model(Fleet& fleet, const Watch& watch, const Model& model);

/// Fits models unasked, at the root: the first one, and with `refit` a new one some time after each alert.
class Fitter : Pinned {
 public:
  Fitter(Fleet& fleet, Watch& watch, Board& board);

  void review();

 private:
  [[nodiscard]] bool wanted() const;
  void collect();
  void conclude(const FitResult& result);

  Fleet& fleet_;
  Watch& watch_;
  Board& board_;
  bool collecting_ = false;
  Time not_before_ = kLongAgo;
  Backoff wait_;
  Timer timer_;
  Lifeline lifeline_;
};

}  // namespace hearsay
