#include "node/watch/sweeper.hpp"

#include <algorithm>

namespace hearsay {

Sweeper::Sweeper(Fleet& fleet, Watch& watch, Board& board)
    : fleet_(fleet), watch_(watch), board_(board), timer_(fleet.env, [this] { collect(); }) {
  watch.changed.listen([this] { review(); });
}

bool Sweeper::is_crowded() const {
  return watch_.verdict(std::string(kOverflowGroup)).value_or(Verdict::kNone) != Verdict::kNone;
}

bool Sweeper::wanted() const {
  return fleet_.leads() && fleet_.census.coverage().is_majority() && !watch_.lacks_model() &&
         (watch_.spec().forget_after > 0s || is_crowded());
}

void Sweeper::review() {
  if (!wanted()) {
    timer_.cancel();
    silent_since_.clear();
    return;
  }
  const WatchSpec& spec = watch_.spec();
  if (is_crowded()) timer_.within(fleet_.env.profile().table_check);
  // At least once a window, so that no row comes and goes unseen.
  if (spec.forget_after > 0s) timer_.within(std::min(spec.window, spec.forget_after / 2));
}

void Sweeper::collect() {
  review();
  if (!wanted()) return;
  std::set<std::string> suspects;
  for (const std::string& group : board_.groups()) suspects.insert(group);
  // A sum has a verdict even with no rows.
  const bool verdict_shows_rows = watch_.rule().statistic->evidence({}, true) == 0;
  for (const auto& [group, verdict] : watch_.verdicts()) {
    suspects.insert(group);
    if (verdict_shows_rows && verdict != Verdict::kNone) suspects.erase(group);
  }
  suspects.erase(std::string(kOverflowGroup));
  std::erase_if(silent_since_, [&](const auto& entry) { return !suspects.contains(entry.first); });
  if (suspects.empty()) return;

  const wire::WatchQuery query{.tag = watch_.tag(), .groups = {suspects.begin(), suspects.end()}};
  fleet_.collect.ask(query, wire::Purpose::kAlert, lifeline_.guard([this, query](const Result& result) {
    const bool whole = fleet_.census.reached_all(result) && result.answer.nodes == result.nodes;
    if (whole && query.tag == watch_.tag() && wanted()) conclude(query.groups, result);
  }));
}

void Sweeper::conclude(const std::vector<std::string>& asked, const Result& result) {
  const Time now = fleet_.env.now();
  const Duration patience = watch_.spec().forget_after;
  std::set<std::string> gone;
  for (const std::string& group : asked) {
    const auto reading = result.answer.groups.find(group);
    if (reading != result.answer.groups.end() && reading->second.reporting > 0) {
      silent_since_.erase(group);
      continue;
    }
    const Time since = silent_since_.try_emplace(group, now).first->second;
    // Only the user's word lets an alert end for lack of data.
    if ((patience > 0s && now - since >= patience) || (is_crowded() && !board_.announced(group).fires()))
      gone.insert(group);
  }
  // Forgetting starts every gauge again, and with it the wait of a pending alert.
  const bool any_pending = std::ranges::any_of(board_.groups(), [this](const std::string& group) {
    return board_.announced(group).state == State::kPending;
  });
  if (!gone.empty() && !any_pending) board_.forget(gone);
}

}  // namespace hearsay
