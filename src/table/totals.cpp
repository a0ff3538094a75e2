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
    if ((wanted_.empty() || std::ranges::count(wanted_, column) > 0) &&
        !std::isnan(read_number(cells[column], mark_)))
      summed_.push_back(column);
  }
  if (!summed_.empty()) columns_.resize(summed_.front() + 1);
}

bool Totals::is_one(std::span<const std::string_view> cells) {
  if (summed_.empty()) choose_columns(cells);
  for (const std::size_t index : summed_) {
    Column& column = columns_[index];
    if (!std::isnan(column.last)) column.sum += column.last;
    column.last = index < cells.size() ? read_number(cells[index], mark_) : kMissing;
  }
  const auto adds_up = [this](std::size_t index) {
    const Column& column = columns_[index];
    const auto equals = [&](double sum) { return std::abs(column.last - sum) < 1e-3 * std::abs(sum); };
    return equals(column.sum) || equals(column.sum - column.sum_at_last_total);
  };
  if (summed_.empty() || ++rows_ <= 2 || std::ranges::none_of(summed_, adds_up) || !says_total(cells))
    return false;
  for (Column& column : columns_) column = {.sum = column.sum, .sum_at_last_total = column.sum};
  return true;
}

}  // namespace hearsay
