#pragma once

#include <map>

#include "sim/faults/trial.hpp"

namespace hearsay::sim {

/// Asks a trial's fleet every kind of question. During faults an answer may be partial, but it must come, and
/// count no node twice. Afterwards it must be whole and right.
class Inquirer : Pinned {
 public:
  explicit Inquirer(Arena& arena);

  /// What a node may gossip for this to check.
  static wire::QuantileQuery gossip_topic();

  void ask(Host host);
  /// Once the fleet has converged.
  void examine();

 private:
  template <class T>
  Done<T> expect(Host host, std::function<void(const T&)> check);
  void give(Host host, const std::string& stream, std::vector<double> values);
  void count_members(Node& node);
  void count_beacons(Node& node, Host host);
  void place(Node& node, Host host, bool is_healed);
  void examine_quantiles(Host asker, const std::vector<Host>& live);
  void examine_overlay(Host asker, const std::vector<Host>& live);
  void require(bool holds, const char* complaint);

  Arena& arena_;
  std::map<Host, int> unanswered_;
};

}  // namespace hearsay::sim
