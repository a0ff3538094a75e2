#pragma once

#include <map>

#include "protocols/watch/lender.hpp"
#include "protocols/watch/monitor.hpp"

namespace hearsay {

/// Children report their subtree's sums upward, and the root lends the nodes most of the fleet's margin. A
/// node is silent while its loan covers its drift since its last report. docs/algorithms.md has the proof.
class Lend final : public Monitor {
 public:
  Lend(const Port& port, const Boundary& boundary);

  void set_own(const Sums& sums) override;
  void receive(NodeId from, const wire::WatchBody& body) override;
  void reset_edge(NodeId peer) override;
  [[nodiscard]] std::optional<bool> breached() const override;

 private:
  enum class Need : std::uint8_t { kNone, kRoutine, kPrompt };

  [[nodiscard]] bool is_lending() const { return policy_ && policy_->loan; }
  /// This node's sums and its children's reports; the shares and stakes are the children's alone.
  [[nodiscard]] wire::Report known() const;
  [[nodiscard]] Vector lent_to(const wire::Report& report) const;
  [[nodiscard]] Vector from_centre(const Sums& sums) const {
    return boundary_.about(policy_->loan->mean, sums);
  }
  [[nodiscard]] bool on_side(const Vector& vector) const;
  [[nodiscard]] bool fits(const Vector& drift, const Vector& loan) const;

  [[nodiscard]] Need need_to_report(const wire::Report& now) const;
  [[nodiscard]] wire::Report next_report(const wire::Report& now) const;
  [[nodiscard]] bool can_cover(const wire::Report& fleet) const;
  [[nodiscard]] Need need_to_broadcast(const wire::Report& fleet) const;

  void review();
  void act();
  void adopt(const wire::Policy& policy);

  const Port& port_;
  Tree& tree_;
  Boundary boundary_;
  Sums own_;
  std::map<NodeId, wire::Report> children_;
  std::optional<wire::Report> sent_;
  std::optional<wire::Policy> policy_;
  bool repaid_ = false;  // The whole subtree has answered the recall that is in force.
  std::uint32_t spent_ = 0;
  Lender lender_;
  Time last_turn_ = kLongAgo;
  Timer timer_;
};

}  // namespace hearsay
