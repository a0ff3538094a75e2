#pragma once

#include <map>
#include <set>
#include <string>

#include "node/watch/board.hpp"

namespace hearsay {

/// Has the fleet forget groups whose rows have stopped, from the root: after the watch's `forget_after`, and
/// sooner if their places are needed for groups that have rows.
class Sweeper : Pinned {
 public:
  Sweeper(Fleet& fleet, Watch& watch, Board& board);

  void review();

 private:
  using Result = Collected<wire::WatchQuery::Answer>;

  [[nodiscard]] bool is_crowded() const;
  [[nodiscard]] bool wanted() const;
  void collect();
  void conclude(const std::vector<std::string>& asked, const Result& result);

  Fleet& fleet_;
  Watch& watch_;
  Board& board_;
  std::map<std::string, Time> silent_since_;
  Timer timer_;
  Lifeline lifeline_;
};

}  // namespace hearsay
