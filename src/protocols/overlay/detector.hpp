#pragma once

#include <map>
#include <vector>

#include "protocols/overlay/peers.hpp"

namespace hearsay {

/// Notices crashes with one heartbeat a node. Each node beats to a single watcher and leaves it a will: the
/// nodes to tell. Silence starts a probe, direct and then through other peers, as in SWIM. A probe counts its
/// own steps and not the clock, so a node that was itself paused condemns nobody.
class Detector : Pinned {
 public:
  Detector(Env& env, Link& link, Peers& peers);

  /// Finds out whether a live peer still answers.
  void check(NodeId peer);
  /// A watcher of 0 stops the heartbeats.
  void beat_to(NodeId watcher, std::vector<wire::Contact> mourners);
  void say_goodbye();

  /// Anything sent to the watcher then costs no datagram of its own.
  [[nodiscard]] Time next_heartbeat() const;
  /// From a crash until it is noticed, on average.
  [[nodiscard]] Duration usual_delay() const;

  void on(const wire::Contact& from, const wire::PingForMe& request);
  void on(const wire::Contact& from, const wire::Vouch& vouch);
  void on(const wire::Contact& from, const wire::Will& will);
  void on(const wire::Contact& from, const wire::Obituary& obituary);

 private:
  struct Probe {
    Probe(Detector& detector, NodeId peer)
        : began(detector.env_.now()), timer(detector.env_, [&detector, peer] { detector.step(peer); }) {}

    Time began;
    int steps = 0;
    bool vouched_for = false;
    Timer timer;
  };

  struct Ward {
    Ward(Detector& detector, NodeId peer)
        : timer(detector.env_, [&detector, peer] { detector.listen_for(peer); }) {}

    wire::Will will;
    Timer timer;
  };

  void step(NodeId peer);
  void listen_for(NodeId peer);
  void beat();
  void count_loss(int weight);
  void on_down(const Peer& peer, Peers::Loss loss);

  Env& env_;
  Link& link_;
  Peers& peers_;
  std::map<NodeId, Probe> probes_;
  std::map<NodeId, Ward> wards_;
  NodeId watcher_{};
  std::vector<wire::Contact> mourners_;
  int losses_ = 0;
  Time counting_since_ = kLongAgo;
  Time last_sweep_ = kLongAgo;
  Timer heartbeat_;
};

}  // namespace hearsay
