#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "core/time.hpp"
#include "hearsay/histogram.hpp"

namespace hearsay {

/// The last hour of one column of one stream, under one set of labels, as a sketch for each slice of time.
///
/// Slices are 1, 4, 16, 64 and 256 seconds wide. Four join once they are five of the wider slices old, so a
/// window of whole slices reaches back at most a fifth further than asked. Closed slices are kept encoded.
class Series {
 public:
  static constexpr Duration kKept = 1h;

  /// The sketch of this second, to add to.
  ExponentialHistogram& current(Time now) {
    if (now >= closes_at_) open(now);
    return current_;
  }

  /// Encodes the current slice if its second has passed, and joins and drops old ones.
  void age(Time now);
  /// Returns the bytes that it has read.
  std::size_t merge_into(ExponentialHistogram& sketch, Time since) const;

  /// The end of the last second in which it was added to.
  [[nodiscard]] Time active_until() const { return closes_at_; }
  [[nodiscard]] std::size_t heap_bytes() const;

  double last_value = 0;  ///< For a gauge that is sent as changes.

 private:
  void open(Time now);

  // Each holds its slices end to end, oldest first: the slice's number, the sketch's size, the sketch.
  std::array<std::string, 5> levels_;
  ExponentialHistogram current_;
  Time closes_at_ = kLongAgo;
};

}  // namespace hearsay
