#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/rows.hpp"
#include "node/watch/window.hpp"

namespace hearsay {

/// What became of each row of a batch. A later value outranks an earlier one.
enum class RowFate : std::uint8_t { kUnwanted, kSkipped, kUsed };

/// One watch's data at this node: filters and groups a stream's rows into windows.
class Feed : Pinned {
 public:
  /// `on_change` is told each group whose tally may have changed.
  Feed(Env& env, const Peer& node, const WatchSpec& spec, const Rule& rule,
       std::function<void(const std::string&)> on_change);

  /// Takes rows of the stream of one of the rule's sources.
  void ingest(std::size_t source, const Rows& rows, std::vector<RowFate>& fates);
  void set_model(const LinearModel& model);

  [[nodiscard]] std::vector<std::string> groups() const;
  [[nodiscard]] Tally tally(const std::string& group) const;
  [[nodiscard]] ExponentialHistogram histogram(const std::string& group) const;
  [[nodiscard]] RegressionSummary regression() const;
  [[nodiscard]] std::uint64_t rows() const;
  [[nodiscard]] bool has_full_window() const;
  [[nodiscard]] bool past_first_window() const { return past_first_window_; }
  [[nodiscard]] std::uint64_t skipped() const { return skipped_; }
  [[nodiscard]] const std::string& skip_reason() const { return skip_reason_; }

  /// Called when the first window has gone by.
  std::function<void()> on_first_window;

 private:
  struct Group {
    std::vector<std::unique_ptr<Window>> windows;  ///< One for each source.
    Tally tally;

    void retally();
  };

  void store(std::size_t source, const std::string& name, const Batch& batch);
  void expire();

  Env& env_;
  const WatchSpec& spec_;
  const Rule& rule_;
  std::function<void(const std::string&)> on_change_;
  Labels node_labels_;
  std::optional<LinearModel> model_;
  std::map<std::string, Group> groups_;
  bool past_first_window_ = false;
  std::uint64_t skipped_ = 0;
  std::string skip_reason_;
  Timer first_window_timer_;
  Timer expiry_timer_;
};

}  // namespace hearsay
