#pragma once

#include <string>
#include <vector>

#include "node/insist.hpp"
#include "node/outcome.hpp"

namespace hearsay {

struct MemberList {
  std::vector<std::pair<NodeId, wire::Member>> members;  ///< By name.
  Coverage coverage;
};

/// Who is in the fleet. No node keeps the list: each live node speaks for itself and for the failed peers
/// that it remembers.
class Members : Pinned {
 public:
  /// A peer that stays failed for `retire_after` is retired; zero means never.
  Members(Fleet& fleet, Insistent& insistent, Duration retire_after);

  void list(std::function<void(MemberList)> done);
  void lifetimes(std::function<void(wire::LifetimesQuery::Answer, Coverage)> done);
  /// Stops expecting a failed node, given by name or id.
  void retire(const std::string& node, Done<wire::Member> done);
  /// Stops expecting this node. `done` runs once the fleet has been told.
  void leave(const std::function<void()>& done);

  [[nodiscard]] wire::MembersQuery::Answer answer(const wire::MembersQuery& query) const;
  [[nodiscard]] wire::CountQuery::Answer answer(const wire::CountQuery& query) const;

 private:
  void retire_expired();
  void await_acknowledgements(Time deadline, const std::function<void()>& done);

  Fleet& fleet_;
  Insistent& insistent_;
  Duration retire_after_;
  Timer expiry_timer_;
};

}  // namespace hearsay
