#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>

#include "protocols/overlay/overlay.hpp"

namespace hearsay {

/// Keeps this node's coordinate. It times the ring's own checks on peers, and probes others along a random
/// walk, less and less often as its predictions come true.
class Surveyor : Pinned {
 public:
  Surveyor(Overlay& overlay, const std::optional<wire::Location>& saved);

  void on(const wire::Contact& from, const wire::Probe& probe);
  void on(const wire::Contact& from, const wire::Echo& echo);
  [[nodiscard]] wire::LocationsQuery::Answer answer(const wire::LocationsQuery& query) const;
  [[nodiscard]] wire::CentroidsQuery::Answer answer(const wire::CentroidsQuery& query) const;
  wire::PathsQuery::Answer answer(const wire::PathsQuery& query);

  [[nodiscard]] wire::Location location() const { return wire::Location::of(*locator_); }
  [[nodiscard]] wire::Located located() const;

  Signal<> worth_saving;

 private:
  struct Path {
    wire::Contact contact;
    std::array<double, 3> recent{};  // Newest first, and 0 where there is none yet.
    Time measured_at;

    /// Queues and busy peers only ever add to a round trip.
    [[nodiscard]] double least() const;
  };

  void probe(const wire::Contact& peer, bool wants_stranger);
  const wire::Contact& near_peer();
  void walk();
  double record(const wire::Contact& peer, double round_trip);
  [[nodiscard]] Duration shortest_wait() const;
  void pace(double predicted, double latest, double filtered);

  Overlay& overlay_;
  Env& env_;
  std::unique_ptr<Locator> locator_;
  std::map<NodeId, Path> paths_;
  std::vector<float> misses_;  // The last few, oldest first.
  std::optional<wire::Contact> stranger_;
  Duration wait_;
  std::uint64_t probes_ = 0;
  int surprises_ = 0;
  Timer walk_timer_;
};

}  // namespace hearsay
