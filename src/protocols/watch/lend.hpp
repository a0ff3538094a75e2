#pragma once

#include <map>

#include "protocols/watch/monitor.hpp"

namespace hearsay {

/// Children report their subtree's sums upward, and the root lends each node a share of the fleet's margin.
/// A node is silent while its drift since its last report fits in its loan. docs/algorithms.md has the proof.
class Lend final : public Monitor {
 public:
  Lend(const Port& port, const Boundary& boundary);

  void set_own(const Sums& sums) override;
  void receive(NodeId from, const wire::WatchBody& body) override;
  void reset_edge(NodeId peer) override;
  [[nodiscard]] std::optional<bool> breached() const override;

 private:
  [[nodiscard]] wire::Report known() const;
  [[nodiscard]] bool on_side(const Vector& vector) const;
  [[nodiscard]] bool quiet() const;
  [[nodiscard]] bool valid() const;
  [[nodiscard]] Time loosen_at() const;
  void review();
  void act();
  void adopt(const wire::Policy& policy);

  const Port& port_;
  Env& env_;
  Tree& tree_;
  Boundary boundary_;
  Sums own_;
  std::map<NodeId, wire::Report> children_;
  std::optional<wire::Report> sent_;
  std::optional<wire::Policy> policy_;
  Time last_turn_ = kLongAgo;
  Timer timer_;
};

}  // namespace hearsay
