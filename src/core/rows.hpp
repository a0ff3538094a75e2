#pragma once

#include <limits>
#include <map>
#include <string>
#include <vector>

#include "core/limits.hpp"

namespace hearsay {

inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

constexpr bool is_usable_weight(double weight) {
  return weight >= 1 / limits::kMagnitude && weight <= limits::kMagnitude;
}

/// A batch of one stream's rows, column by column. Columns are named by `column_key`, and each holds `size`
/// entries. A missing number is NaN and a missing label is empty.
struct Rows {
  std::size_t size = 0;
  std::map<std::string, std::vector<double>> numbers;
  std::map<std::string, std::vector<std::string>> labels;
  std::vector<double> weights;  ///< Empty when every row weighs 1.
};

}  // namespace hearsay
