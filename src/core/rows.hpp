#pragma once

#include <limits>
#include <map>
#include <string>
#include <vector>

#include "core/limits.hpp"

namespace hearsay {

inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

/// The one column of a stream that comes from a metrics client.
inline constexpr const char* kValueColumn = "value";

constexpr bool is_usable_weight(double weight) {
  return weight >= 1 / limits::kMagnitude && weight <= limits::kMagnitude;
}

/// Values that a client has counted already. All that is known is that they lie in this range.
struct Bucket {
  double low = 0;
  double high = 0;
  double weight = 0;
  bool excludes_low = false;
};

/// A batch of one stream's rows, column by column. Columns are named by `column_key`, and each holds `size`
/// entries. A missing number is NaN and a missing label is empty.
struct Rows {
  std::size_t size = 0;
  std::map<std::string, std::vector<double>> numbers;
  std::map<std::string, std::vector<std::string>> labels;
  std::vector<double> weights;  ///< Empty when every row weighs 1.
  /// By row, for a row that stands for a whole histogram. Its value is their mean, and its weight their sum.
  std::map<std::size_t, std::vector<Bucket>> buckets;

  /// A copy of the rows with these numbers, without buckets.
  template <class Numbers>
  [[nodiscard]] Rows take(const Numbers& picked) const {
    Rows rows{.size = picked.size()};
    const auto copy = [&](const auto& from, auto& to) {
      to.reserve(rows.size);
      for (const std::size_t row : picked) to.push_back(from[row]);
    };
    for (const auto& [name, column] : numbers) copy(column, rows.numbers[name]);
    for (const auto& [name, column] : labels) copy(column, rows.labels[name]);
    if (!weights.empty()) copy(weights, rows.weights);
    return rows;
  }
};

}  // namespace hearsay
