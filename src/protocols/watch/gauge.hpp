#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "protocols/watch/monitor.hpp"

namespace hearsay {

enum class Verdict : std::uint8_t { kNone, kClear, kBreach };
std::string_view to_string(Verdict verdict);

/// One group of one watch, at one node: a monitor, and a count that tells the root whether the fleet has rows
/// enough to mean anything. The count stops at the number needed, so a node with plenty never reports it
/// twice.
class Gauge : Pinned {
 public:
  using MakeMonitor = std::function<std::unique_ptr<Monitor>(const Port&)>;

  Gauge(Port port, std::uint32_t rows_needed, const MakeMonitor& make_monitor);

  void set_own(const Sums& sums, std::uint64_t rows);
  void receive(NodeId from, const wire::WatchBody& body);
  void reset_edge(NodeId peer);

  /// Only the root knows when the rows are too few.
  [[nodiscard]] Verdict verdict() const;

 private:
  [[nodiscard]] std::uint32_t rows() const;
  void recount();
  void report_rows();

  Port port_;
  std::uint32_t rows_needed_;
  std::unique_ptr<Monitor> monitor_;
  std::uint64_t own_rows_ = 0;
  std::map<NodeId, std::uint32_t> child_rows_;
  std::uint32_t sent_rows_ = 0;
  bool enough_ = false;
  Time last_turn_ = kLongAgo;
  Timer timer_;
};

}  // namespace hearsay
