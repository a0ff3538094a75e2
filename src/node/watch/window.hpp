#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "node/watch/records.hpp"

namespace hearsay {

/// Rows of one source, as the values of its terms laid end to end.
struct Batch {
  std::vector<double> terms;
  std::vector<double> weights;  ///< One for every row.
  std::vector<Bucket> buckets;  ///< Only for a percentile over a span of time.

  [[nodiscard]] bool empty() const { return weights.empty() && buckets.empty(); }
};

/// The rows of one source and group that a watch can still see at this node.
class Window {
 public:
  /// Keeps references to `rule` and `model`. Call `rescore` after changing the model.
  static std::unique_ptr<Window> make(const WatchSpec& spec, const Rule& rule, std::size_t source,
                                      const std::optional<LinearModel>& model);

  Window() = default;
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  virtual ~Window() = default;

  virtual void add(Time now, const Batch& batch) = 0;
  virtual void expire(Time now) = 0;
  virtual void rescore() = 0;

  [[nodiscard]] virtual Time next_expiry() const = 0;
  [[nodiscard]] virtual bool is_full() const = 0;
  [[nodiscard]] virtual Tally tally() const = 0;
  /// Only for a rule with a formula.
  [[nodiscard]] virtual RegressionSummary regression() const = 0;
  /// Only for a statistic that needs one.
  [[nodiscard]] virtual ExponentialHistogram histogram() const = 0;
};

}  // namespace hearsay
