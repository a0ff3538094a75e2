#pragma once

#include <map>
#include <string>

#include "core/backoff.hpp"
#include "node/watch/board.hpp"

namespace hearsay {

/// Turns verdicts into announced states, at whichever node is the root. A moving subtree can fool a monitor
/// for a moment, so nothing is announced until a collect has confirmed it.
class Announcer : Pinned {
 public:
  /// How long an alert outlasts the loss of a node that it blamed.
  static constexpr Duration kHold = 5min;

  Announcer(Fleet& fleet, Watch& watch, Board& board);

  void review_soon() { timer_.after(0s); }
  void on_census_change();

 private:
  // Forgetting this, as a new root does, delays a change of state and never hastens one.
  struct Case {
    explicit Case(const Profile& profile) : wait(profile.settle, profile.repair / 2) {}

    Verdict verdict = Verdict::kNone;
    Time breached_since = kNever;
    Time confirmed_at = kLongAgo;
    Time not_before = kLongAgo;
    Backoff wait;
    bool check_witnesses = false;
    std::map<NodeId, Time> lost_since;
  };

  using Result = Collected<wire::WatchQuery::Answer>;

  void review();
  [[nodiscard]] Time next_confirmation(const std::string& group, const Case& open) const;
  void confirm(const std::vector<std::string>& groups);
  void conclude(const std::vector<std::string>& groups, const Result& result);
  void decide(const std::string& group, Case& open, const Result& result);
  [[nodiscard]] Time held_until(Case& open, const Announcement& before, const wire::Reading& reading) const;

  Fleet& fleet_;
  Env& env_;
  Watch& watch_;
  Board& board_;
  std::map<std::string, Case> cases_;
  bool confirming_ = false;
  int doubts_ = 0;
  Timer timer_;
  Lifeline lifeline_;
};

}  // namespace hearsay
