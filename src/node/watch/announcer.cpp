#include "node/watch/announcer.hpp"

#include <algorithm>

namespace hearsay {
namespace {

// A partial collect is tried again, but not for ever: a lossy network must not silence an alert.
constexpr int kDoubtsAllowed = 3;

std::vector<NodeId> blamed(const wire::Reading& reading) {
  std::vector<NodeId> nodes;
  for (const wire::NodeValue& node : reading.worst) {
    if (node.breaching) nodes.push_back(node.id);
  }
  return nodes;
}

}  // namespace

Announcer::Announcer(Fleet& fleet, Watch& watch, Board& board)
    : fleet_(fleet), env_(fleet.env), watch_(watch), board_(board), timer_(env_, [this] { review(); }) {
  watch.changed.listen([this] {
    if (fleet_.leads() || !cases_.empty()) review_soon();
  });
  review_soon();
}

void Announcer::on_census_change() {
  for (auto& [group, open] : cases_) {
    open.check_witnesses = true;
    open.not_before = kLongAgo;
    open.wait.reset();
  }
}

void Announcer::review() {
  if (!fleet_.leads()) {
    cases_.clear();
    return;
  }
  // A group that was announced needs watching even if no node has rows for it now.
  for (const std::string& group : board_.groups()) watch_.gauge(group);

  const std::map<std::string, Verdict> verdicts = watch_.verdicts();
  if (cases_.size() > verdicts.size())
    std::erase_if(cases_, [&](const auto& entry) { return !verdicts.contains(entry.first); });

  std::vector<std::string> due;
  for (const auto& [group, verdict] : verdicts) {
    Case& open = cases_.try_emplace(group, env_.profile()).first->second;
    if (std::exchange(open.verdict, verdict) != verdict) {
      if (verdict != Verdict::kBreach) open.breached_since = kNever;
      open.not_before = open.confirmed_at + (env_.profile().bucket / 2);
      open.wait.reset();
    }
    const Time when = next_confirmation(group, open);
    if (when <= env_.now()) {
      due.push_back(group);
    } else {
      timer_.no_later_than(when);
    }
  }
  if (!due.empty() && !confirming_) confirm(due);
}

Time Announcer::next_confirmation(const std::string& group, const Case& open) const {
  const Announcement announced = board_.announced(group);
  const bool majority = fleet_.census.coverage().is_majority();
  const bool firing = announced.state == State::kFiring || (announced.minority_fires && !majority);
  if (firing && majority && open.check_witnesses) return open.not_before;
  // Overflow has rows exactly when there is something wrong, and is then `unknown`.
  if (group == kOverflowGroup) {
    const bool agrees = open.verdict == Verdict::kNone ? announced.reason.empty() : !announced.reason.empty();
    return agrees || !majority ? kNever : open.not_before;
  }
  switch (open.verdict) {
    case Verdict::kBreach:
      if (firing) return kNever;
      if (open.breached_since == kNever || (majority && announced.state != State::kPending))
        return open.not_before;
      return std::max(open.not_before, open.breached_since + watch_.spec().pending_for);
    case Verdict::kClear:
      if (!majority) return kNever;
      if (announced.state != State::kOk || announced.minority_fires) return open.not_before;
      if (!watch_.rule().statistic->needs_polling(watch_.feed().past_first_window())) return kNever;
      return std::max(open.not_before, open.confirmed_at + env_.profile().repair);
    case Verdict::kNone:
      return !majority || firing || announced.state == State::kUnknown ? kNever : open.not_before;
  }
  return kNever;
}

void Announcer::confirm(const std::vector<std::string>& groups) {
  wire::WatchQuery query{.tag = watch_.tag()};
  if (!watch_.spec().by.empty()) query.groups = groups;
  for (const std::string& group : groups) {
    std::ranges::copy(board_.announced(group).witnesses, std::back_inserter(query.witnesses));
  }
  confirming_ = true;
  fleet_.collect.ask(query, wire::Purpose::kAlert,
                     lifeline_.guard([this, groups, tag = watch_.tag()](const Result& result) {
                       confirming_ = false;
                       if (tag == watch_.tag() && fleet_.leads()) conclude(groups, result);
                       review_soon();
                     }));
}

void Announcer::conclude(const std::vector<std::string>& groups, const Result& result) {
  const bool whole = fleet_.census.reached_all(result) && result.answer.nodes == result.nodes;
  doubts_ = whole ? 0 : doubts_ + 1;
  for (const std::string& group : groups) {
    Case& open = cases_.try_emplace(group, env_.profile()).first->second;
    open.confirmed_at = env_.now();
    open.not_before = env_.now() + open.wait.next();
    if (whole || doubts_ > kDoubtsAllowed) decide(group, open, result);
  }
}

void Announcer::decide(const std::string& group, Case& open, const Result& result) {
  const auto found = result.answer.groups.find(group);
  const wire::Reading reading = found == result.answer.groups.end() ? wire::Reading() : found->second;
  const Judgement judgement = watch_.judge(group, reading, result.answer.past_first_window);
  // No monitor sees the moment when buckets come to decide a breach.
  if (judgement.verdict == Verdict::kNone && reading.tally.doubt > 0)
    open.not_before = std::min(open.not_before, env_.now() + env_.profile().parent_check);
  const Announcement before = board_.announced(group);
  Announcement after{.reason = judgement.reason,
                     .value = judgement.value,
                     .coverage = fleet_.census.coverage_of(result, reading.reporting)};
  after.coverage.nodes = result.answer.nodes;

  const bool breach = judgement.verdict == Verdict::kBreach;
  open.breached_since = breach ? std::min(open.breached_since, env_.now()) : kNever;
  open.check_witnesses = false;
  const bool fires = breach && (before.state == State::kFiring || before.minority_fires ||
                                env_.now() - open.breached_since >= watch_.spec().pending_for);
  if (fires) after.witnesses = blamed(reading);

  if (!after.coverage.is_majority()) {
    if (!fires || before.state == State::kFiring || before.minority_fires) return;
    after.state = before.state;
    after.minority_fires = true;
    board_.announce(group, after, false);
    return;
  }

  const Time held = held_until(open, before, reading);
  if (held > env_.now()) open.not_before = std::min(open.not_before, held);
  const bool resolves = judgement.verdict == Verdict::kClear && held <= env_.now();
  if (breach) {
    after.state = fires ? State::kFiring : State::kPending;
  } else {
    after.state = judgement.verdict == Verdict::kClear ? State::kOk : State::kUnknown;
  }
  if (before.state == State::kFiring) {
    const bool blames_others = fires && held <= env_.now() && !open.lost_since.empty();
    if (!resolves && !blames_others) return;
  } else if (before.minority_fires && !fires && !resolves) {
    after.minority_fires = true;
    after.witnesses = before.witnesses;
  }
  if (after.state == before.state && after.state != State::kFiring && after.reason == before.reason &&
      after.minority_fires == before.minority_fires) {
    return;
  }
  after.resolves_minority = before.minority_fires && resolves;
  open.lost_since.clear();
  board_.announce(group, after, true);
}

Time Announcer::held_until(Case& open, const Announcement& before, const wire::Reading& reading) const {
  if (before.state != State::kFiring && !before.minority_fires) return kLongAgo;
  std::vector<NodeId> lost;
  for (const NodeId witness : before.witnesses) {
    if (std::ranges::count(reading.witnesses, witness) == 0 && !fleet_.census.has_departed(witness)) {
      lost.push_back(witness);
    }
  }
  // The blame may have moved since the alert began. If it clears just as some node drops out, suspect that
  // one.
  constexpr NodeId kUnnamed{};
  const bool just_lost = env_.now() - fleet_.census.last_loss() < env_.profile().collect_limit;
  if (reading.reporting < before.coverage.reporting && open.breached_since == kNever &&
      (just_lost || open.lost_since.contains(kUnnamed))) {
    lost.push_back(kUnnamed);
  }

  std::erase_if(open.lost_since,
                [&](const auto& entry) { return std::ranges::count(lost, entry.first) == 0; });
  Time until = kLongAgo;
  for (const NodeId node : lost) {
    until = std::max(until, open.lost_since.try_emplace(node, env_.now()).first->second + kHold);
  }
  return until;
}

}  // namespace hearsay
