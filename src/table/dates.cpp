#include "table/dates.hpp"

#include <absl/time/civil_time.h>
#include <absl/time/time.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "hearsay/error.hpp"

namespace hearsay {
namespace {

using Times = std::vector<std::optional<std::int64_t>>;

constexpr std::int64_t kDay = 86'400;

std::vector<std::string> spellings(DateOrder order) {
  std::vector<std::string> dates{"%E4Y-%m-%d", "%E4Y/%m/%d",  "%E4Y.%m.%d", "%d %b %E4Y",    "%d-%b-%E4Y",
                                 "%d-%b-%y",   "%b %d, %E4Y", "%b %d %E4Y", "%a, %d %b %E4Y"};
  for (const char* year : {"%E4Y", "%y"}) {
    for (const char* mark : {"/", "-", "."}) {
      dates.push_back(order == DateOrder::kDayFirst ? fmt::format("%d{0}%m{0}{1}", mark, year)
                                                    : fmt::format("%m{0}%d{0}{1}", mark, year));
    }
  }
  std::vector<std::string> all{"%E4Y-%m"};
  for (const std::string& date : dates) {
    all.push_back(date);
    for (const char* between : {"T", " ", ", "}) {
      for (const char* time : {"%H:%M", "%H:%M:%E*S", "%I:%M %p", "%I:%M:%S %p"})
        all.push_back(date + between + time);
    }
  }
  return all;
}

std::string_view without_zone(std::string_view text) {
  for (const std::string_view name : {"Z", "UTC", "GMT"}) {
    if (text.ends_with(name)) return trim(text.substr(0, text.size() - name.size()));
  }
  const std::size_t clock = text.find(':');
  return clock == std::string_view::npos ? text : trim(text.substr(0, text.find_first_of("+-", clock)));
}

std::optional<std::int64_t> parse_with(const std::string& spelling, std::string_view text) {
  absl::Time time;
  if (!absl::ParseTime(spelling, std::string(text), &time, nullptr)) return std::nullopt;
  return absl::ToUnixSeconds(time);
}

std::optional<std::int64_t> parse_time(std::string_view text, std::vector<std::string>& known) {
  if (auto number = parse_number(text)) {
    if (text.size() == 8) {
      const auto date = fmt::format("{}-{}-{}", text.substr(0, 4), text.substr(4, 2), text.substr(6));
      if (const auto time = parse_with("%E4Y-%m-%d", date)) return time;
    }
    // Past the year 5000, it is in milliseconds or finer.
    while (std::abs(*number) > 1e11) *number /= 1000;
    return static_cast<std::int64_t>(std::floor(*number));
  }
  for (std::string& spelling : known) {
    const auto time = parse_with(spelling, without_zone(text));
    if (!time) continue;
    // The next cell is almost certainly spelt the same way.
    std::swap(spelling, known.front());
    return time;
  }
  return std::nullopt;
}

// Stops at the first cell that it cannot read, so the result may be short.
Times parse_column(const std::vector<std::string>& cells, DateOrder order) {
  std::vector<std::string> known = spellings(order);
  Times times;
  for (const std::string& cell : cells) {
    const bool missing = cell.find_first_of("0123456789") == std::string::npos;
    const auto time = missing ? std::nullopt : parse_time(cell, known);
    if (!missing && !time) break;
    times.push_back(time);
  }
  return times;
}

// A spreadsheet counts days from the end of 1899. As Unix times, such numbers would all fall on one day in
// 1970.
std::optional<Times> as_spreadsheet_days(const std::vector<std::string>& cells) {
  constexpr double kDaysTo1970 = 25'569;
  Times times;
  for (const std::string& cell : cells) {
    const auto days = parse_number(cell);
    if (!cell.empty() && !(days > 20'000 && days < 80'000)) return std::nullopt;
    times.emplace_back();
    if (days) times.back() = std::llround((*days - kDaysTo1970) * kDay);
  }
  return times;
}

}  // namespace

Times parse_times(const std::vector<std::string>& cells, std::optional<DateOrder> order) {
  if (auto days = as_spreadsheet_days(cells)) return std::move(*days);
  Times times = parse_column(cells, order.value_or(DateOrder::kDayFirst));
  if (!order) {
    Times other = parse_column(cells, DateOrder::kMonthFirst);
    if (other.size() > times.size()) {
      times = std::move(other);
    } else if (other.size() == cells.size() && other != times) {
      const auto differs = std::ranges::mismatch(times, other).in1 - times.begin();
      throw InputError(fmt::format("{} could have its day or its month first; add --date-order dmy or mdy",
                                   quote(cells[differs])));
    }
  }
  if (times.size() < cells.size()) {
    throw InputError(fmt::format("cannot read {} in row {} as a time; write it like 2022-01-31T23:45",
                                 quote(cells[times.size()]), times.size() + 1));
  }
  return times;
}

Period::Period(std::string_view name) {
  if (name == "month") return;
  if (name == "week") {
    length_ = 7 * kDay;
    offset_ = 4 * kDay;  // 1970 began on a Thursday.
    return;
  }
  if (name == "day" || name == "hour") name = name == "day" ? "1d" : "1h";
  const bool is_length = name.find_first_of("0123456789") == 0;
  length_ = is_length ? static_cast<std::int64_t>(seconds(parse_duration(name))) : 0;
  if (length_ == 0) {
    throw InputError(
        fmt::format("a period is month, week, day or a length of 1s or more, not {}", quote(name)));
  }
}

std::int64_t Period::start_of(std::int64_t time) const {
  if (length_ > 0) return time - ((((time - offset_) % length_) + length_) % length_);
  const absl::CivilMonth month = absl::ToCivilMonth(absl::FromUnixSeconds(time), absl::UTCTimeZone());
  return absl::ToUnixSeconds(absl::FromCivil(month, absl::UTCTimeZone()));
}

std::string format_time(std::int64_t time) {
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%S", absl::FromUnixSeconds(time), absl::UTCTimeZone());
}

}  // namespace hearsay
