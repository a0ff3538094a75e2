#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/time.hpp"

namespace hearsay {

enum class DateOrder : std::uint8_t { kDayFirst, kMonthFirst };

/// Seconds since 1970 for each cell of a column; empty where a cell has no digits. Times are taken as
/// written, so periods follow the file's own calendar whatever its UTC offset. A number is a Unix time,
/// YYYYMMDD, or a spreadsheet's count of days. Throws InputError for an unknown spelling, or if the whole
/// column reads both day first and month first.
std::vector<std::optional<std::int64_t>> parse_times(const std::vector<std::string>& cells,
                                                     std::optional<DateOrder> order);

/// A calendar month, a week from Monday, or a fixed length of time.
class Period {
 public:
  /// Throws InputError.
  explicit Period(std::string_view name);

  [[nodiscard]] std::int64_t start_of(std::int64_t time) const;

 private:
  std::int64_t length_ = 0;  // 0 for a month.
  std::int64_t offset_ = 0;
};

/// Such as 2022-01-31T23:45:00.
std::string format_time(std::int64_t time);

}  // namespace hearsay
