#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/rows.hpp"
#include "table/numbers.hpp"

namespace hearsay {

/// Spots a spreadsheet's rows of totals, which say so in their first cell, and add up.
class Totals {
 public:
  /// It adds up a few of the `wanted` columns, or of any if there are none.
  Totals(std::vector<std::size_t> wanted, DecimalMark mark) : wanted_(std::move(wanted)), mark_(mark) {}

  /// Give it every row.
  bool is_one(std::span<const std::string_view> cells);

  /// A number of the last row that it has had to read anyway, or NaN.
  [[nodiscard]] double number(std::size_t column) const {
    return column < columns_.size() ? columns_[column].last : kMissing;
  }

 private:
  struct Column {
    double last = kMissing;
    double sum = 0;
    double sum_at_last_total = 0;
  };

  void choose_columns(std::span<const std::string_view> cells);

  std::vector<std::size_t> wanted_;
  DecimalMark mark_;
  std::vector<std::size_t> summed_;
  std::vector<Column> columns_;
  std::size_t rows_ = 0;
};

}  // namespace hearsay
