#include "table/totals.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace hearsay {
namespace {

constexpr std::size_t kMostSummed = 4;

bool says_total(std::span<const std::string_view> cells) {
  const auto first = std::ranges::find_if_not(cells, &std::string_view::empty);
  const std::string label = first == cells.end() ? "" : column_key(*first);
  return label.find("total") != std::string::npos || label.starts_with("sum");
}

}  // namespace

// From the right, since ids and years are on the left.
void Totals::choose_columns(std::span<const std::string_view> cells) {
  for (std::size_t column = cells.size(); column-- > 0 && summed_.size() < kMostSummed;) {
    if ((wanted_.empty() || std::ranges::count(wanted_, column) > 0) && read_number(cells[column], mark_))
      summed_.push_back(column);
  }
  if (!summed_.empty()) columns_.resize(summed_.front() + 1);
}

bool Totals::is_one(std::span<const std::string_view> cells) {
  if (summed_.empty()) choose_columns(cells);
  bool adds_up = false;
  for (const std::size_t index : summed_) {
    Column& column = columns_[index];
    column.last = index < cells.size() ? read_number(cells[index], mark_) : std::nullopt;
    const auto equals = [&](double sum) {
      return sum != 0 && std::abs(column.last.value_or(0) - sum) <= 1e-3 * std::abs(sum);
    };
    adds_up = adds_up || equals(column.sum) || equals(column.sum - column.sum_at_last_total);
  }
  const bool is_total = adds_up && rows_ >= 2 && says_total(cells);
  for (const std::size_t index : summed_) {
    Column& column = columns_[index];
    is_total ? column.sum_at_last_total = column.sum : column.sum += column.last.value_or(0);
  }
  rows_ += summed_.empty() ? 0 : 1;
  return is_total;
}

}  // namespace hearsay
