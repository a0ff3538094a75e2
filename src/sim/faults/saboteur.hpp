#pragma once

#include <set>
#include <vector>

#include "sim/faults/trial.hpp"

namespace hearsay::sim {

/// Starts a trial's hosts, and breaks them and their network.
class Saboteur : Pinned {
 public:
  explicit Saboteur(Arena& arena) : arena_(arena), simulation_(arena.simulation), random_(arena.random) {}

  void start(Host host);
  void shake_network();
  void strike(Host host);
  /// Mends the network, and starts some of the hosts that are down.
  void relent();

  [[nodiscard]] std::size_t ids_ever() const { return ids_.size(); }

 private:
  [[nodiscard]] std::optional<Host> root() const;
  void take_down(Host host);
  void cut();
  void heal();

  Arena& arena_;
  Simulation& simulation_;
  Random& random_;
  std::set<NodeId> ids_;
  std::vector<bool> sides_;
  Time clean_cut_since_ = kNever;
  bool has_relented_ = false;
};

}  // namespace hearsay::sim
