#pragma once

#include <unordered_map>
#include <unordered_set>

#include "ingest/otlp_points.hpp"
#include "ingest/tallies.hpp"

namespace hearsay::ingest {

/// The points of one request, and what has become of them so far.
struct Export {
  std::vector<Point> points;
  std::size_t received = 0;
  Tallies tallies;
  std::vector<Hash> identities;
};

/// Gives a node each event that OTLP points tell of, once: it turns running totals into what is new in them,
/// and ignores a point that is sent again.
///
/// The first total of a series is only a baseline, since nobody knows when its events happened, unless they
/// must be recent: it began a moment ago, or its sender's earlier exports did not have it.
class OtlpReceiver {
 public:
  /// The agent's start, in nanoseconds since 1970, to compare with the start of a series.
  explicit OtlpReceiver(std::uint64_t started_ns) : started_ns_(started_ns) {}

  /// Takes up to `most` more points. Says whether those were the last.
  bool receive(Export& request, std::size_t most, Time now, Intake& intake);

  [[nodiscard]] const Tallies& tallies() const { return tallies_; }

 private:
  struct Baseline {
    Measurement total;
    std::uint64_t time_ns = 0;
    Hash run{};
    Time seen;
  };

  [[nodiscard]] bool has_room() const;
  void forget_idle(Time now);
  /// Leaves in the point only what is new. False if there is no room to remember it.
  bool subtract_baseline(Point& point, Time now);
  bool is_all_recent(const Point& point, Hash run);

  std::uint64_t started_ns_;
  Tallies tallies_;
  std::unordered_map<Hash, Baseline> baselines_;
  std::size_t buckets_held_ = 0;
  // When each run of a sender, which is its resource and a start time, was first heard from, by its clock.
  std::unordered_map<Hash, std::uint64_t> runs_;
  Time swept_at_ = kLongAgo;
  std::unordered_set<Hash> recent_;
  std::unordered_set<Hash> less_recent_;
};

}  // namespace hearsay::ingest
