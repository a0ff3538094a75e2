#pragma once

#include <map>
#include <string>
#include <vector>

#include "node/insist.hpp"
#include "node/outcome.hpp"

namespace hearsay {

struct QuantileReport {
  wire::QuantileQuery query;
  wire::QuantileQuery::Answer answer;
  double scale = 1;  ///< Turns the answer's weights into the fleet's, where gossip has averaged them.
  Coverage coverage;

  [[nodiscard]] ExponentialHistogram overall() const;
};

struct StreamList {
  wire::StreamsQuery::Answer answer;
  Coverage coverage;
};

/// What a user can ask about the fleet's streams.
class StreamDesk : Pinned {
 public:
  static constexpr Duration kDefaultWindow = 5min;

  StreamDesk(Fleet& fleet, Insistent& insistent) : fleet_(fleet), insistent_(insistent) {}

  /// Throws InputError for a bad name or window.
  static void check(const wire::QuantileQuery& query);

  /// With no column it takes `value`, or else the stream's only column. Throws as `check` does.
  void collect(wire::QuantileQuery query, Done<QuantileReport> done);
  /// From the last finished epoch, with no traffic. A window of zero means whichever is gossiped.
  /// Throws InputError if nobody gossips this, and Failure if no epoch has finished.
  [[nodiscard]] QuantileReport gossiped(const wire::QuantileQuery& query) const;
  void list(const std::string& prefix, std::function<void(StreamList)> done);

 private:
  Fleet& fleet_;
  Insistent& insistent_;
};

}  // namespace hearsay
