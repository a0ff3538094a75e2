#pragma once

#include <memory>
#include <vector>

#include "protocols/overlay/router.hpp"

namespace hearsay {

/// Chooses the far peers of the routing table and keeps them alive, in the way that the profile names.
/// Nothing here notices a crash for the fleet, so no interval here can slow that.
class Fingers : Pinned {
 public:
  Fingers(Env& env, Link& link, Peers& peers, Ring& ring, Router& router);

  /// Fills each slot with the peer that Chord would choose, from those known already.
  void assume();

  void on(const wire::Contact& from, const wire::FingerPing& ping);
  void on(const wire::Contact& from, const wire::FingerPong& pong);

  /// From when it was last heard until it is checked.
  [[nodiscard]] Duration interval(NodeId finger) const;

 private:
  struct Slot {
    NodeId wanted{};  // Takes the place of the ring's finger once it has answered.
    Time due;
    std::uint8_t unanswered = 0;
    bool has_raced = false;
  };

  // A finger and the peers that could replace it are pinged at once, to find the nearest.
  struct Race {
    std::size_t slot = 0;
    std::vector<wire::Contact> runners;
    Time began;
    wire::Contact first;
    Duration first_took{};
  };

  void resize();
  void tend_all();
  void tend(std::size_t slot);
  void search(std::size_t slot);
  void want(std::size_t slot, const wire::Contact& contact);
  void adopt(NodeId peer);
  void start_race();
  [[nodiscard]] bool adapts() const { return env_.profile().finger_upkeep == FingerUpkeep::kAdaptive; }

  Env& env_;
  Link& link_;
  Peers& peers_;
  Ring& ring_;
  Router& router_;
  std::vector<Slot> slots_;
  std::unique_ptr<Race> race_;
  Time next_race_;
  Timer timer_;
};

}  // namespace hearsay
