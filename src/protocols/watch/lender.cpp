#include "protocols/watch/lender.hpp"

#include <algorithm>
#include <cmath>

namespace hearsay {
namespace {

// The parts of the fleet's margin that are lent. The rest is the root's reserve.
constexpr double kAfterFlip = 0.3;
constexpr double kAfterFlipByStake = 0.65;
constexpr double kAfterRecall = 0.75;
constexpr double kTightened = 0.35;
constexpr double kCalmByStake = 0.92;
// Weight is lent only to absorb drift in the mean, and the root needs little of it.
constexpr double kOfWeight = 0.9;
// Of a loan by stake, the rest goes by shares, for the nodes that have no stake.
constexpr double kMostlyByStake = 0.95;

// The surplus that a node keeps, in loans.
constexpr double kKeepSurplus = 0;
constexpr double kNarrowBand = 1.25;
constexpr double kWideBand = 2.5;

// In rounds.
constexpr int kRoundsBeforeLending = 2;
constexpr int kShortLife = 10;
constexpr int kContinuous = 3;

constexpr double kCalmAgreement = 0.8;
constexpr int kMostPatience = 16;
constexpr int kMostTightenings = 3;
// A policy wore out quietly if fewer than this share of the nodes had reported lately.
constexpr double kQuietShare = 0.04;

// The sum of n nodes' reports wanders by about √n loans, and the reserve must cover a few times that.
double most_to_lend(const wire::Report& fleet) {
  return std::clamp(1 - (4 / std::sqrt(fleet.shares)), 0.4, 0.85);
}

double stake_of(const wire::Report& fleet) { return fleet.sums.excess > 0 ? fleet.above : fleet.below; }

// 1 when each node's own rows give the fleet's verdict and the margin is just the sum of theirs; 0 when the
// nodes disagree, or when the margin comes from the differences between them.
double agreement(const wire::Report& fleet) {
  const double net = (fleet.above - fleet.below) / fleet.sums.excess;
  return net > 0 ? std::abs(fleet.above - fleet.below) / stake_of(fleet) * std::min(net, 1 / net) : 0;
}

// Hardly any node's own rows are on the wrong side, so loans by stake will last however the margin swings.
bool unanimous(const wire::Report& fleet) {
  return std::min(fleet.above, fleet.below) < 0.002 * stake_of(fleet) && agreement(fleet) > kCalmAgreement;
}

}  // namespace

void Lender::note_report(Time now, std::uint32_t spent) {
  if (const Duration since = now - round_began_; since >= bucket_) {
    rounds_in_a_row_ = since < 2 * bucket_ ? std::min(rounds_in_a_row_ + 1, kContinuous) : 1;
    rounds_ = std::min(rounds_ + 1, kMostPatience * kRoundsBeforeLending);
    round_began_ = now;
    spent_lately_ /= 2;
  }
  spent_ += spent;
  spent_lately_ += spent;
}

void Lender::note_repaid(Time now) {
  rounds_ = 0;
  round_began_ = now;
}

bool Lender::can_do_better(const wire::Policy& policy, const wire::Report& fleet) const {
  if (fleet.shares == 0 || fleet.sums.excess == 0 || policy.keeps_surplus()) return false;
  if (!policy.loan)
    return wore_out_quietly_ || unanimous(fleet) || rounds_ >= patience_ * kRoundsBeforeLending;
  // A broadcast costs a message a node. It is due once a larger loan would have saved about that much.
  const double gain = most_to_lend(fleet) * fleet.sums.excess / fleet.shares / policy.loan->excess;
  return gain > 1.1 && spent_ * (1 - (1 / gain)) >= 0.7 * fleet.shares;
}

wire::Policy Lender::replace(const wire::Policy& policy, const wire::Report& fleet, bool covered) {
  // Where nodes keep their surplus the root hears only bad news, so it must ask before it changes the
  // verdict.
  const bool flips = !policy.keeps_surplus() && boundary_.breached(fleet.sums.excess) != policy.breached;
  wire::Policy next;
  if (!covered && !flips) {
    next = after_shortfall(policy, fleet);
  } else if (flips && margin_ != 0) {
    next = after_flip(fleet);
  } else if (margin_ == 0 ||
             (policy.loan ? fleet.sums.excess / margin_ > 2 : wore_out_quietly_ || unanimous(fleet))) {
    next = when_calm(fleet);
  } else {
    next = lend(fleet, std::min(most_to_lend(fleet), policy.loan ? 1 : kAfterRecall), kNarrowBand);
  }
  if (covered || flips) tightenings_ = 0;
  if (next.loan) margin_ = fleet.sums.excess;
  rounds_ = 0;
  spent_ = 0;
  return next;
}

wire::Policy Lender::after_shortfall(const wire::Policy& policy, const wire::Report& fleet) {
  wore_out_quietly_ =
      policy.keeps_surplus() && rounds_ >= kShortLife && spent_lately_ < kQuietShare * fleet.shares;
  // While data changes all the time, each round with no loan costs a report a node. A smaller loan is
  // cheaper.
  if (!policy.keeps_surplus() && rounds_in_a_row_ >= kContinuous && tightenings_++ < kMostTightenings) {
    return lend(fleet, kTightened, kNarrowBand);
  }
  // So near the threshold that loans do not last, it is cheapest to do without them for longer.
  if (!policy.keeps_surplus()) patience_ = rounds_ < kShortLife ? std::min(2 * patience_, kMostPatience) : 1;
  return {.breached = policy.breached};
}

// Data that has just crossed the threshold usually goes on moving away, and nobody need hear of that.
wire::Policy Lender::after_flip(const wire::Report& fleet) const {
  constexpr double kEnoughAgreement = 0.35;
  return agreement(fleet) > kEnoughAgreement ? lend(fleet, kAfterFlipByStake, kKeepSurplus, kMostlyByStake)
                                             : lend(fleet, kAfterFlip, kKeepSurplus);
}

// Where nodes agree, each is lent its own margin back, and speaks only when its own rows near the threshold.
wire::Policy Lender::when_calm(const wire::Report& fleet) const {
  if (agreement(fleet) < kCalmAgreement) return lend(fleet, most_to_lend(fleet), kWideBand);
  return lend(fleet, std::min(kCalmByStake, most_to_lend(fleet) + 0.2), kKeepSurplus, kMostlyByStake);
}

wire::Policy Lender::lend(const wire::Report& fleet, double part, double band, double by_stake) const {
  const Sums& sums = fleet.sums;
  wire::Policy policy{.breached = boundary_.breached(sums.excess)};
  if (fleet.shares == 0 || sums.excess == 0) return policy;
  policy.loan = {.excess = (1 - by_stake) * part * sums.excess / fleet.shares,
                 .weight = kOfWeight * sums.weight / fleet.shares,
                 .mean = sums.mean};
  if (by_stake > 0) policy.per_stake = by_stake * part * sums.excess / stake_of(fleet);
  policy.band = band;
  return policy;
}

}  // namespace hearsay
