#pragma once

#include <map>
#include <string>

#include "node/streams/series.hpp"
#include "protocols/env.hpp"
#include "wire/queries.hpp"

namespace hearsay {

/// The last hour of every stream at this node, in bounded memory.
///
/// One stream may have half of the series allowed, so a flood of labels in one leaves room for the others.
/// Past either cap, or the cap on memory, values go to their column's overflow series and lose their labels.
class SeriesStore : Pinned {
 public:
  SeriesStore(Env& env, Labels node_labels, std::size_t most_series);

  /// The series with this key, or its overflow series. Null, and noted as a loss, if even those are too many.
  /// The pointer holds until `rearranged`.
  Series* series(std::string_view stream, const std::string& key);
  [[nodiscard]] bool has(std::string_view stream, const std::string& key) const;

  /// Answers will say this for as long as their window covers the present: all of them, or those about one
  /// stream, or one of its columns.
  void note_loss(std::string what, std::string_view stream = "", const std::string& column = "");

  /// Call the result until it gives the answer. Each call takes a few milliseconds at most.
  [[nodiscard]] std::function<std::optional<wire::QuantileQuery::Answer>()> answer(
      const wire::QuantileQuery& query) const;
  [[nodiscard]] wire::StreamsQuery::Answer answer(const wire::StreamsQuery& query) const;

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t most_series() const { return most_series_; }
  /// As of the last sweep.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  Signal<> rearranged;

 private:
  class Scan;

  struct Loss {
    Time at = kLongAgo;
    std::string what;
  };

  struct Stream {
    std::map<std::string, Series, std::less<>> series;
    std::map<std::string, Loss> losses;  ///< By column, and under no name for all of them.
  };

  [[nodiscard]] bool is_out_of_memory() const;
  void warn_of_overflow(std::string_view stream);
  void sweep();

  Env& env_;
  Labels node_labels_;
  std::size_t most_series_;
  std::map<std::string, Stream, std::less<>> streams_;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
  Loss loss_;
  Loss refusal_;  // Of streams that it does not have.
  Time warned_at_ = kLongAgo;
  Timer sweep_timer_;
};

}  // namespace hearsay
