#include "protocols/watch/lend.hpp"

namespace hearsay {

Lend::Lend(const Port& port, const Boundary& boundary)
    : port_(port),
      env_(port.overlay.env),
      tree_(port.overlay.tree),
      boundary_(boundary),
      timer_(env_, [this] { act(); }) {
  review();
}

std::optional<bool> Lend::breached() const {
  return policy_ ? std::optional(policy_->breached) : std::nullopt;
}

void Lend::set_own(const Sums& sums) {
  own_ = sums;
  review();
}

void Lend::receive(NodeId from, const wire::WatchBody& body) {
  if (const auto* policy = std::get_if<wire::Policy>(&body); policy != nullptr && from == tree_.parent()) {
    adopt(*policy);
  } else if (const auto* report = std::get_if<wire::Report>(&body);
             report != nullptr && from != tree_.parent()) {
    if (children_.insert_or_assign(from, *report).second && policy_) port_.send(from, *policy_);
  }
  review();
}

void Lend::reset_edge(NodeId peer) {
  children_.erase(peer);
  if (peer == NodeId{} || peer == tree_.parent()) sent_.reset();
  review();
}

wire::Report Lend::known() const {
  wire::Report total{.sums = own_};
  if (tree_.is_root()) total.sums.excess += boundary_.constant;
  for (const auto& [id, report] : children_) {
    total.sums = boundary_.pool(total.sums, report.sums);
    total.shares += report.shares;
  }
  return total;
}

bool Lend::on_side(const Vector& vector) const {
  return policy_->breached == boundary_.fires_above ? boundary_.above(vector) : vector.excess <= 0;
}

bool Lend::quiet() const {
  const wire::Report now = known();
  if (!sent_ || sent_->shares < now.shares) return false;
  if (now.sums == sent_->sums) return true;
  if (!policy_ || !policy_->loan) return false;
  const double centre = policy_->loan->mean;
  const Vector loan = boundary_.about(centre, *policy_->loan) * (sent_->shares - now.shares);
  const Vector drift = boundary_.about(centre, now.sums) - boundary_.about(centre, sent_->sums);
  return on_side(loan + drift) && on_side(loan * 2 - drift);
}

bool Lend::valid() const {
  if (!policy_) return false;
  const wire::Report now = known();
  if (!policy_->loan) return boundary_.breached(now.sums.excess) == policy_->breached;
  const double centre = policy_->loan->mean;
  const Vector rest =
      boundary_.about(centre, now.sums) - (boundary_.about(centre, *policy_->loan) * now.shares * 1.001);
  return rest.excess != 0 && on_side(rest);
}

Time Lend::loosen_at() const {
  const wire::Report now = known();
  if (now.shares == 0 || now.sums.excess == 0) return kNever;
  const double gain = policy_->loan ? 0.7 * now.sums.excess / now.shares / policy_->loan->excess : 3;
  return gain < 1.15 ? kNever : last_turn_ + scaled(10 * env_.profile().bucket, 1 / (gain - 1));
}

void Lend::review() {
  if (!tree_.is_root()) {
    if (tree_.is_open(tree_.parent()) && !quiet()) timer_.no_later_than(port_.next_turn(last_turn_));
  } else {
    timer_.no_later_than(std::max(port_.next_turn(last_turn_), valid() ? loosen_at() : kLongAgo));
  }
}

void Lend::act() {
  const wire::Report now = known();
  if (!tree_.is_root()) {
    if (!tree_.is_open(tree_.parent()) || quiet()) return;
    sent_ = {.sums = now.sums, .shares = now.shares + 1};
    port_.send(tree_.parent(), *sent_);
  } else if (const bool was_valid = valid(); !was_valid || loosen_at() <= env_.now()) {
    wire::Policy policy{.breached = boundary_.breached(now.sums.excess)};
    if (now.shares > 0 && now.sums.excess != 0)
      policy.loan = now.sums.times((was_valid ? 0.7 : 0.35) / now.shares);
    adopt(policy);
  } else {
    review();
    return;
  }
  last_turn_ = env_.now();
}

void Lend::adopt(const wire::Policy& policy) {
  if (std::exchange(policy_, policy) == policy) return;
  for (const auto& [id, report] : children_) port_.send(id, policy);
  port_.on_change();
}

}  // namespace hearsay
