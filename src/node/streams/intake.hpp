#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "node/streams/series_store.hpp"
#include "node/watch/watch_set.hpp"

namespace hearsay {

enum class MetricType : std::uint8_t { kCounter, kGauge, kDistribution };

struct Ingested {
  std::uint64_t accepted = 0;
  std::uint64_t skipped =
      0;  ///< Rows with no number, or that every watch that wanted them had to do without.
};

/// The one way in for a node's data. All of it is stored for quantiles and given to the watches that read it.
class Intake : Pinned {
  struct Queue;

 public:
  /// One series of a metrics client: a stream with the one column `value`. A caller that keeps this saves a
  /// search for each value. Use it with one Intake only.
  class Metric {
   public:
    /// The stream and the labels must pass `is_name`.
    Metric(std::string stream, MetricType type, Labels labels);

    [[nodiscard]] const std::string& stream() const { return stream_; }
    [[nodiscard]] const std::string& key() const { return key_; }

   private:
    friend class Intake;

    std::string stream_;
    std::string key_;
    std::uint64_t arrangement_ = 0;
    Series* series_ = nullptr;
    Queue* queue_ = nullptr;
  };

  Intake(Fleet& fleet, SeriesStore& store, WatchSet& watches);

  /// Throws InputError if a column has the wrong length.
  Ingested ingest(std::string_view stream, const Rows& rows);

  /// Values must be within limits::kMagnitude and weights countable. Watches get them as the call ends.
  void add(Metric& metric, double value, double weight = 1);
  /// Moves a gauge from its last value, or from 0. False if it has no series of its own to remember that in.
  bool add_change(Metric& gauge, double change);
  /// A client's own histogram. The mean may be missing.
  void add_buckets(Metric& metric, double mean, std::vector<Bucket> buckets);

  SeriesStore& store() { return store_; }
  [[nodiscard]] const WatchSet& watches() const { return watches_; }

 private:
  struct Queue {
    std::vector<double> values;
    Rows rows;
  };

  void store_rows(std::string_view stream, const Rows& rows, std::vector<RowFate>& fates);
  void locate(Metric& metric);
  void enqueue(const Metric& metric, double value, double weight);
  void flush();

  Env& env_;
  SeriesStore& store_;
  WatchSet& watches_;
  std::uint64_t arrangement_ = 1;  // Changes whenever a Metric's pointers may be stale.
  std::map<std::string, Queue, std::less<>> queues_;
  Timer flush_timer_;
};

}  // namespace hearsay
