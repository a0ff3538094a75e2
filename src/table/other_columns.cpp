#include "table/other_columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "hearsay/error.hpp"
#include "table/utf8.hpp"

namespace hearsay {
namespace {

// As "12,5", "1,250" and "80%" are, and a date, a time or an id is not.
bool seems_a_number(std::string_view cell) {
  return cell.find_first_not_of("0123456789,. %$", 1) == std::string_view::npos &&
         cell.find_first_of("0123456789+-$") == 0 &&
         (std::ranges::count(cell, '.') < 2 || cell.find(',') != std::string_view::npos);
}

}  // namespace

OtherColumns::OtherColumns(const Table& table, const Selection& taken) : table_(table) {
  for (const auto* names : {&taken.numbers, &taken.labels}) {
    for (const std::string& name : *names) known_.insert(column_key(name));
  }
  known_.insert(column_key(taken.weight));
}

void OtherColumns::find_new_columns() {
  for (; columns_seen_ < table_.columns().size(); ++columns_seen_) {
    std::string key = column_key(table_.columns()[columns_seen_]);
    if (!is_utf8_name(key)) continue;
    if (known_.insert(key).second) {
      columns_.push_back({.index = columns_seen_, .key = std::move(key)});
    } else if (const auto twin = std::ranges::find(columns_, key, &Column::key); twin != columns_.end()) {
      twin->is_left_out = true;
      unreadable_[key] =
          fmt::format("{} has two columns named {}; rename one", table_.input().name, quote(key));
    }
  }
}

void OtherColumns::read_row() {
  find_new_columns();
  for (Column& column : columns_) {
    if (!column.is_left_out) read_cell(column);
  }
  if (++rows_ * with_numbers_ > limits::kBodyCells)
    throw TooLarge(fmt::format("one request takes at most {} of these rows; send them in parts", rows_ - 1));
}

void OtherColumns::read_cell(Column& column) {
  try {
    const double value = table_.number(column.index);
    if (std::isnan(value)) return;
    if (column.values.empty()) ++with_numbers_;
    column.values.resize(rows_, kMissing);
    column.values.push_back(value);
  } catch (const InputError& error) {
    if (column.key == kValueColumn) throw;
    column.is_left_out = true;
    if (!column.values.empty() || seems_a_number(trim(table_.cell(column.index))))
      unreadable_[column.key] = error.what();
  }
}

void OtherColumns::move_to(Rows& rows) {
  for (Column& column : columns_) {
    if (column.is_left_out || column.values.empty()) continue;
    column.values.resize(rows.size, kMissing);
    rows.numbers[column.key] = std::move(column.values);
  }
}

}  // namespace hearsay
