#pragma once

#include <optional>

#include "protocols/census.hpp"

namespace hearsay {

/// Learns how long the fleet's nodes live. A life is one run of a node.
///
/// Each node watches its predecessor on the ring, so each life is watched once. The root pools the records
/// now and then, and the registry carries the fit to every node.
class Actuary : Pinned {
 public:
  /// With fewer, upkeep keeps to its default interval.
  static constexpr double kDeathsToTrust = 10;

  Actuary(Overlay& overlay, Registry& registry, Collect& collect, Census& census, wire::LifeRecord saved);

  [[nodiscard]] wire::LifetimesQuery::Answer answer(const wire::LifetimesQuery& query) const;
  [[nodiscard]] wire::LifeRecord record() const;

  Signal<> worth_saving;

 private:
  struct Ward {
    NodeId id{};
    Time born;
    Time since;
  };

  [[nodiscard]] std::optional<Lifetime> watched_until(Time time) const;
  void follow_predecessor();
  void on_down(const Peer& peer, Peers::Loss loss);
  void on_up(NodeId peer);
  void judge_losses();
  void tick();
  void fit();
  void load();

  Overlay& overlay_;
  Env& env_;
  Registry& registry_;
  Collect& collect_;
  Census& census_;
  wire::LifeRecord record_;
  std::optional<Ward> ward_;
  Time judge_at_ = kNever;
  Time save_at_;
  Time fit_at_ = kNever;
  Timer timer_;
};

}  // namespace hearsay
