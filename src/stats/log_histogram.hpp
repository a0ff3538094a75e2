#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

namespace hearsay {

/// Weights in buckets that grow by 2^(1/64), on OpenTelemetry's boundaries. Quantiles are within 0.55%.
class LogHistogram {
 public:
  void add(double value, double weight = 1);
  void merge(const LogHistogram& other);

  /// The smallest value whose cumulative weight reaches `part / whole` of the total. The share is a fraction
  /// because 0.07 × 100 is above 7 in doubles.
  [[nodiscard]] std::optional<double> quantile(double part, double whole) const;

  [[nodiscard]] bool valid() const;
  static auto fields(auto& self) { return std::tie(self.buckets_, self.min_, self.max_); }

 private:
  void cover(double low, double high);

  // Sorted by key. Keys are in the order of their values: negative for negative values, and 0 for zero.
  std::vector<std::pair<std::int32_t, double>> buckets_;
  double min_ = 0;
  double max_ = 0;
};

}  // namespace hearsay
