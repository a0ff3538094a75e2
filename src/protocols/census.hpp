#pragma once

#include <cstdint>
#include <map>

#include "core/backoff.hpp"
#include "protocols/collect.hpp"
#include "protocols/registry.hpp"

namespace hearsay {

/// How much of the fleet an answer rests on.
struct Coverage {
  std::uint64_t nodes = 0;
  std::uint64_t reporting = 0;  ///< Those of the nodes that had something to add.
  std::uint64_t expected = 0;
  Duration age{};

  [[nodiscard]] bool is_majority() const { return nodes * 2 > expected; }
  static auto fields(auto& self) { return std::tie(self.nodes, self.reporting, self.expected); }
};

/// How many nodes are in reach, and how many should be.
///
/// The root counts the fleet whenever its tree changes size, and passes the count down. The registry keeps a
/// high-water mark of nodes counted plus departures, and one entry for each node that has departed. Both only
/// grow, so their difference merges safely after any partition.
class Census : Pinned {
 public:
  struct Departure {
    wire::Member member;
    std::uint32_t times = 0;
    bool returned = false;

    static auto fields(auto& self) { return std::tie(self.member, self.times, self.returned); }
  };

  Census(Overlay& overlay, Registry& registry, Collect& collect);

  /// Takes a node, this one or a failed one, out of the number expected.
  void record_departure(NodeId node, const wire::Member& member);

  void on(const wire::Contact& from, const wire::View& view);

  /// From the last count, with no traffic. No nodes until the first count arrives.
  [[nodiscard]] Coverage coverage() const;
  template <class Answer>
  [[nodiscard]] Coverage coverage_of(const Collected<Answer>& result, std::uint64_t reporting) const {
    return {result.nodes, reporting, expected(result.nodes), result.age};
  }
  /// Whether a collect reached all that the last count did, so that no part of the fleet is merely in
  /// transit.
  template <class Answer>
  [[nodiscard]] bool reached_all(const Collected<Answer>& result) const {
    return result.complete && result.nodes >= nodes_;
  }
  [[nodiscard]] bool has_departed(NodeId node) const;
  [[nodiscard]] const std::map<NodeId, Departure>& departures() const { return departures_; }

  /// When the count last fell below the number expected.
  [[nodiscard]] Time last_loss() const { return last_loss_; }

  /// The count, or what it was before it began to fall a moment ago.
  [[nodiscard]] std::uint64_t nodes_lately() const {
    return std::max(nodes_, env_.now() < peak_until_ ? peak_ : 0);
  }

  Signal<> changed;

 private:
  [[nodiscard]] std::uint64_t expected(std::uint64_t counted) const;
  void load(const wire::Entry& entry);
  void write_departure(NodeId node, const Departure& departure);
  void fold_old_departures();
  void count_soon();
  void count();
  void conclude(const Collected<wire::CountQuery::Answer>& result);
  void tell_children(std::uint64_t nodes);
  void set_view(std::uint64_t nodes);

  Overlay& overlay_;
  Env& env_;
  Registry& registry_;
  Collect& collect_;
  std::map<NodeId, Departure> departures_;
  std::uint64_t departed_ = 0;
  bool leaving_ = false;
  std::uint64_t nodes_ = 0;
  Time counted_at_;
  Time last_loss_ = kLongAgo;
  std::uint64_t peak_ = 0;
  Time peak_until_ = kLongAgo;
  bool must_count_ = true;
  bool counting_ = false;
  bool view_is_withheld_ = false;
  int doubts_ = 0;
  Backoff recount_wait_;
  Timer timer_;
};

}  // namespace hearsay
