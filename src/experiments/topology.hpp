#pragma once

#include <vector>

#include "experiments/site_layout.hpp"
#include "json/fields.hpp"
#include "sim/simulation.hpp"

namespace hearsay::sim {

/// A scenario's `[network]`: who is whose neighbour, and how far apart they are.
class Topology {
 public:
  /// Throws InputError.
  explicit Topology(Fields fields);

  /// Adds the hosts, starts them and waits until they form one tree. Returns their sites, if they have any.
  /// On a ring, about the share `declining` of them decline children.
  std::shared_ptr<const SiteLayout> build(Simulation& simulation, NodeConfig config,
                                          double declining = 0) const;

  [[nodiscard]] std::size_t nodes() const { return nodes_; }
  [[nodiscard]] std::size_t sites() const { return sites_; }
  /// `base`, with timeouts stretched to suit these delays.
  [[nodiscard]] Profile suit(Profile base) const;

 private:
  void place(Simulation& simulation) const;
  void start_ring(Simulation& simulation, NodeConfig config, double declining) const;
  void add_barabasi_albert_tree(Simulation& simulation, const NodeConfig& config) const;

  bool is_ring_;
  Duration shortest_;
  Duration longest_;
  Duration jitter_;
  double loss_;
  std::size_t sites_;
  double outliers_;
  std::vector<std::vector<Duration>> measured_;
  std::size_t nodes_;
};

}  // namespace hearsay::sim
