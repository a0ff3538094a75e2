#include "node/watch/window.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <list>

namespace hearsay {
namespace {

struct Scorer {
  const Rule& rule;
  std::size_t source;
  const std::optional<LinearModel>& model;

  [[nodiscard]] std::size_t stride() const { return rule.sources[source].terms.size(); }

  void score(const Batch& batch, std::size_t first, Tally& tally) const {
    const std::size_t width = stride();
    for (std::size_t row = first; row < batch.weights.size(); ++row) {
      rule.score(source, std::span(batch.terms).subspan(row * width, width), batch.weights[row],
                 model ? &*model : nullptr, tally);
    }
    for (const Bucket& bucket : batch.buckets) {
      ++tally.rows;
      rule.statistic->score_bucket(bucket, tally);
    }
  }
};

void sketch(const Batch& batch, ExponentialHistogram& histogram) {
  for (std::size_t row = 0; row < batch.weights.size(); ++row) {
    const double weight = batch.weights[row];
    weight == 1 ? histogram.add(batch.terms[row]) : histogram.add(batch.terms[row], weight);
  }
  for (const Bucket& bucket : batch.buckets) histogram.add_range(bucket.low, bucket.high, bucket.weight);
}

// Sums are always rebuilt from their parts, never kept by subtraction, so rounding does not build up.
template <class Summary, class Parts, class Member = std::identity>
Summary merge_all(const Parts& parts, Member member = {}) {
  Summary total;
  for (const auto& part : parts) total.merge(std::invoke(member, part));
  return total;
}

// The last N rows, in about √N blocks with a tally each, so that a change costs O(√N).
class RowWindow final : public Window {
 public:
  RowWindow(const Scorer& scorer, std::size_t capacity, Duration expiry)
      : scorer_(scorer),
        capacity_(capacity),
        block_rows_(std::max<std::size_t>(16, static_cast<std::size_t>(std::sqrt(capacity)))),
        expiry_(expiry) {}

  void add(Time now, const Batch& batch) override {
    const std::size_t count = batch.weights.size();
    for (std::size_t row = count - std::min(count, capacity_); row < count;) row += append(batch, row);
    drop_oldest();
    expires_at_ = now + expiry_;
  }

  void expire(Time now) override {
    if (now < expires_at_) return;
    blocks_.clear();
    size_ = 0;
    expires_at_ = kNever;
  }

  void rescore() override {
    for (Block& block : blocks_) retally(block);
  }

  [[nodiscard]] Time next_expiry() const override { return expires_at_; }
  [[nodiscard]] bool is_full() const override { return size_ == capacity_; }
  [[nodiscard]] Tally tally() const override { return merge_all<Tally>(blocks_, &Block::tally); }

  [[nodiscard]] RegressionSummary regression() const override {
    RegressionSummary summary(scorer_.stride() - 1);
    for (const Block& block : blocks_) summary.add(block.rows.terms, block.rows.weights);
    return summary;
  }

  [[nodiscard]] ExponentialHistogram histogram() const override {
    ExponentialHistogram histogram;
    for (const Block& block : blocks_) sketch(block.rows, histogram);
    return histogram;
  }

 private:
  struct Block {
    Batch rows;
    Tally tally;
  };

  std::size_t append(const Batch& batch, std::size_t first) {
    if (blocks_.empty() || blocks_.back().rows.weights.size() == block_rows_) blocks_.emplace_back();
    Batch& rows = blocks_.back().rows;
    const std::size_t had = rows.weights.size();
    const std::size_t taken = std::min(block_rows_ - had, batch.weights.size() - first);
    const auto terms = std::span(batch.terms).subspan(first * scorer_.stride(), taken * scorer_.stride());
    const auto weights = std::span(batch.weights).subspan(first, taken);
    rows.terms.insert(rows.terms.end(), terms.begin(), terms.end());
    rows.weights.insert(rows.weights.end(), weights.begin(), weights.end());
    scorer_.score(rows, had, blocks_.back().tally);
    size_ += taken;
    return taken;
  }

  void drop_oldest() {
    while (size_ > capacity_) {
      Batch& rows = blocks_.front().rows;
      const std::size_t dropped = std::min(size_ - capacity_, rows.weights.size());
      size_ -= dropped;
      if (dropped == rows.weights.size()) {
        blocks_.erase(blocks_.begin());
        continue;
      }
      rows.terms.erase(rows.terms.begin(),
                       rows.terms.begin() + static_cast<std::ptrdiff_t>(dropped * scorer_.stride()));
      rows.weights.erase(rows.weights.begin(), rows.weights.begin() + static_cast<std::ptrdiff_t>(dropped));
      retally(blocks_.front());
    }
  }

  void retally(Block& block) const {
    block.tally = {};
    scorer_.score(block.rows, 0, block.tally);
  }

  Scorer scorer_;
  std::size_t capacity_;
  std::size_t block_rows_;
  Duration expiry_;
  std::vector<Block> blocks_;
  std::size_t size_ = 0;
  Time expires_at_ = kNever;
};

// A span of time in slices, which keep summaries and no rows. A row stays for the span, and at most a slice
// more.
class TimeWindow final : public Window {
 public:
  static constexpr int kSlices = 60;

  TimeWindow(const Scorer& scorer, Duration span) : scorer_(scorer), span_(span) {}

  void add(Time now, const Batch& batch) override {
    if (slices_.empty() || now - slices_.back().opened >= span_ / kSlices) {
      closed_ = tally();
      slices_.push_back({.opened = now});
      if (scorer_.rule.formula) regressions_.emplace_back(scorer_.stride() - 1);
      if (scorer_.rule.statistic->needs_histogram()) histograms_.emplace_back();
    }
    Slice& slice = slices_.back();
    slice.newest = now;
    scorer_.score(batch, 0, slice.tally);
    if (!regressions_.empty()) regressions_.back().add(batch.terms, batch.weights);
    if (!histograms_.empty()) sketch(batch, histograms_.back());
  }

  void expire(Time now) override {
    while (next_expiry() <= now) {
      slices_.erase(slices_.begin());
      if (!regressions_.empty()) regressions_.pop_front();
      if (!histograms_.empty()) histograms_.pop_front();
      full_ = !slices_.empty();
      retally();
    }
  }

  void rescore() override {
    if (!scorer_.model) return;
    auto slice = slices_.begin();
    for (const RegressionSummary& rows : regressions_)
      (slice++)->tally.score = rows.squared_error(*scorer_.model);
    retally();
  }

  [[nodiscard]] Time next_expiry() const override {
    return slices_.empty() ? kNever : slices_.front().newest + span_;
  }
  [[nodiscard]] bool is_full() const override { return full_; }
  [[nodiscard]] Tally tally() const override {
    Tally total = closed_;
    if (!slices_.empty()) total.merge(slices_.back().tally);
    return total;
  }
  [[nodiscard]] RegressionSummary regression() const override {
    return merge_all<RegressionSummary>(regressions_);
  }
  [[nodiscard]] ExponentialHistogram histogram() const override {
    return merge_all<ExponentialHistogram>(histograms_);
  }

 private:
  struct Slice {
    Time opened;
    Time newest;
    Tally tally;
  };

  void retally() {
    closed_ =
        merge_all<Tally>(std::span(slices_).first(slices_.empty() ? 0 : slices_.size() - 1), &Slice::tally);
  }

  Scorer scorer_;
  Duration span_;
  std::vector<Slice> slices_;
  // One for each slice, or none if the rule has no use for them.
  std::list<RegressionSummary> regressions_;
  std::list<ExponentialHistogram> histograms_;
  Tally closed_;  // Of all but the newest slice.
  bool full_ = false;
};

}  // namespace

std::unique_ptr<Window> Window::make(const WatchSpec& spec, const Rule& rule, std::size_t source,
                                     const std::optional<LinearModel>& model) {
  const Scorer scorer{rule, source, model};
  if (spec.rows > 0) return std::make_unique<RowWindow>(scorer, spec.rows, spec.window);
  return std::make_unique<TimeWindow>(scorer, spec.window);
}

}  // namespace hearsay
