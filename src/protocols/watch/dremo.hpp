#pragma once

#include <map>

#include "protocols/watch/dremo_rules.hpp"
#include "protocols/watch/monitor.hpp"

namespace hearsay {

/// DReMo on the fleet's tree, which it treats as undirected. It is the baseline that Lend is measured
/// against.
class Dremo final : public Monitor {
 public:
  Dremo(const Port& port, const Boundary& boundary, std::vector<double> tangents);

  void set_own(const Sums& sums) override;
  void receive(NodeId from, const wire::WatchBody& body) override;
  void reset_edge(NodeId peer) override;
  [[nodiscard]] std::optional<bool> breached() const override { return breached_; }

 private:
  struct Edge {
    Sums sent;
    Sums received;
  };

  [[nodiscard]] Sums own() const;
  [[nodiscard]] std::vector<std::pair<NodeId, Sums>> messages_due() const;
  void review();
  void act();

  const Port& port_;
  Tree& tree_;
  Boundary boundary_;
  DremoRules rules_;
  Sums own_;
  std::map<NodeId, Edge> edges_;
  std::optional<bool> breached_;
  Time last_turn_ = kLongAgo;
  Timer timer_;
};

}  // namespace hearsay
