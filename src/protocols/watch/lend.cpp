#include "protocols/watch/lend.hpp"

#include <algorithm>
#include <cmath>

namespace hearsay {
namespace {

// As a float, which is shorter on the wire, and never smaller, so that a node's own part is never negative.
double rounded_up(double stake) {
  return stake > 1e-30 && stake < 1e30 ? static_cast<float>(stake * 1.000001) : stake;
}

}  // namespace

Lend::Lend(const Port& port, const Boundary& boundary)
    : port_(port),
      tree_(port.overlay.tree),
      boundary_(boundary),
      lender_(boundary, port.overlay.env.profile().bucket),
      timer_(port.overlay.env, [this] { act(); }) {
  review();
}

std::optional<bool> Lend::breached() const {
  return policy_ ? std::optional(policy_->breached) : std::nullopt;
}

void Lend::set_own(const Sums& sums) {
  if (std::exchange(own_, sums) != sums) review();
}

void Lend::receive(NodeId from, const wire::WatchBody& body) {
  if (const auto* policy = std::get_if<wire::Policy>(&body); policy != nullptr && from == tree_.parent()) {
    adopt(*policy);
  } else if (const auto* report = std::get_if<wire::Report>(&body);
             report != nullptr && from != tree_.parent()) {
    if (children_.insert_or_assign(from, *report).second && policy_) port_.send(from, *policy_);
    spent_ += report->spent;
    lender_.note_report(port_.overlay.env.now(), report->spent);
  }
  review();
}

void Lend::reset_edge(NodeId peer) {
  children_.erase(peer);
  if (peer == NodeId{} || peer == tree_.parent()) sent_.reset();
  review();
}

wire::Report Lend::known() const {
  wire::Report total{.sums = own_, .repaid = true};
  if (tree_.is_root()) total.sums.excess += boundary_.constant;
  for (const auto& [id, report] : children_) {
    total.sums = boundary_.pool(total.sums, report.sums);
    total.shares += report.shares;
    total.above += report.above;
    total.below += report.below;
    total.repaid = total.repaid && report.repaid;
  }
  return total;
}

Vector Lend::lent_to(const wire::Report& report) const {
  Vector loan = from_centre(*policy_->loan) * report.shares;
  loan.excess += policy_->per_stake * (policy_->per_stake > 0 ? report.above : report.below);
  return loan;
}

bool Lend::on_side(const Vector& vector) const {
  return policy_->breached == boundary_.fires_above ? boundary_.above(vector) : vector.excess <= 0;
}

// The first test keeps the verdict right. The second only keeps the root well informed.
bool Lend::fits(const Vector& drift, const Vector& loan) const {
  return on_side(loan + drift) &&
         (policy_->keeps_surplus() || std::abs(drift.excess) <= policy_->band * std::abs(loan.excess));
}

Lend::Need Lend::need_to_report(const wire::Report& now) const {
  if (!tree_.is_open(tree_.parent())) return Need::kNone;
  if (!sent_) return Need::kPrompt;
  // A recall is answered once, when all the children have answered it.
  if (policy_ && !is_lending() && !sent_->repaid) return repaid_ ? Need::kPrompt : Need::kNone;
  if (sent_->shares < now.shares) return Need::kRoutine;
  if (!is_lending()) return now.sums == sent_->sums ? Need::kNone : Need::kPrompt;

  const Vector drift = from_centre(now.sums) - from_centre(sent_->sums);
  if (fits(drift, lent_to(*sent_) - lent_to(now))) return Need::kNone;
  // A shortfall of more than the whole subtree was lent looks like a breach, and does not wait for a
  // heartbeat.
  return on_side(drift + (lent_to(*sent_) * 2)) ? Need::kRoutine : Need::kPrompt;
}

wire::Report Lend::next_report(const wire::Report& now) const {
  // A node with children draws a little more, since their reports jolt it.
  const double own_shares = std::round(8 * std::pow(1 + static_cast<double>(children_.size()), 0.1)) / 8;
  wire::Report report{
      .sums = now.sums, .shares = now.shares + own_shares, .repaid = repaid_, .spent = spent_ + 1};
  if (!is_lending() || policy_->per_stake != 0) {
    report.above = rounded_up(now.above + std::max(0.0, own_.excess));
    report.below = rounded_up(now.below + std::max(0.0, -own_.excess));
  }
  if (!sent_ || !is_lending() || policy_->keeps_surplus()) return report;

  // A value that has left the band is probably an extreme one, so the band moves only part of the way to it.
  const Vector here = from_centre(now.sums);
  const Vector loan = lent_to(report) - lent_to(now);
  for (const double part : {0.5, 0.35, 0.2, 0.1}) {
    const Vector left = (here - from_centre(sent_->sums)) * part;
    if ((here - left).weight < 0 || !fits(left * 1.4, loan)) continue;
    report.sums = boundary_.sums_of(policy_->loan->mean, here - left);
    break;
  }
  return report;
}

bool Lend::can_cover(const wire::Report& fleet) const {
  const bool agrees = boundary_.breached(fleet.sums.excess) == policy_->breached;
  if (!is_lending()) return agrees || !repaid_;
  // The little extra keeps the fleet strictly on its side, and absorbs rounding.
  return agrees && on_side(from_centre(fleet.sums) - (lent_to(fleet) * 1.001));
}

Lend::Need Lend::need_to_broadcast(const wire::Report& fleet) const {
  if (!policy_ || !can_cover(fleet)) return Need::kPrompt;
  return (is_lending() || repaid_) && lender_.can_do_better(*policy_, fleet) ? Need::kPrompt : Need::kNone;
}

void Lend::review() {
  const wire::Report now = known();
  const bool just_repaid = policy_ && !is_lending() && !repaid_ && now.repaid;
  if (just_repaid) {
    repaid_ = true;
    lender_.note_repaid(port_.overlay.env.now());
  }
  const Need need = tree_.is_root() ? need_to_broadcast(now) : need_to_report(now);
  if (need == Need::kNone) return;
  // Once every child has answered a recall, there is nothing more to wait for.
  const Time turn = just_repaid ? port_.bucket_empties(last_turn_) : port_.next_turn(last_turn_);
  timer_.no_later_than(need == Need::kRoutine ? port_.next_ride(turn) : turn);
}

void Lend::act() {
  const wire::Report now = known();
  if ((tree_.is_root() ? need_to_broadcast(now) : need_to_report(now)) == Need::kNone) return;
  last_turn_ = port_.overlay.env.now();
  if (!tree_.is_root()) {
    sent_ = next_report(now);
    spent_ = 0;
    port_.send(tree_.parent(), *sent_);
  } else if (policy_) {
    adopt(lender_.replace(*policy_, now, can_cover(now)));
  } else {
    adopt({.breached = boundary_.breached(now.sums.excess)});
  }
  review();
}

void Lend::adopt(const wire::Policy& policy) {
  if (std::exchange(policy_, policy) == policy) return;
  spent_ = 0;
  if (policy.loan) {
    repaid_ = false;
    if (sent_) sent_->repaid = false;
  }
  for (auto& [id, report] : children_) {
    if (policy.loan) report.repaid = false;
    port_.send(id, policy);
  }
  port_.on_change();
}

}  // namespace hearsay
