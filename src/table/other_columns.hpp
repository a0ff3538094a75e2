#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "table/table.hpp"

namespace hearsay {

/// Gathers the numbers in the columns that nobody has asked for, where text and dates are no fault. A column
/// with a cell that has digits but is no number is left out whole, since the rest of it would be biased.
class OtherColumns {
 public:
  OtherColumns(const Table& table, const Selection& taken);

  /// Call it for every row. Throws TooLarge.
  void read_row();
  void move_to(Rows& rows);

  /// The columns that were left out though they seem meant as numbers, each with the cause.
  [[nodiscard]] const std::map<std::string, std::string>& unreadable() const { return unreadable_; }

 private:
  struct Column {
    std::size_t index = 0;
    std::string key;
    std::vector<double> values;  // Up to the last row that had a number.
    bool is_left_out = false;
  };

  void find_new_columns();
  void read_cell(Column& column);

  const Table& table_;
  std::set<std::string> known_;
  std::size_t columns_seen_ = 0;
  std::vector<Column> columns_;
  std::size_t rows_ = 0;
  std::size_t with_numbers_ = 0;
  std::map<std::string, std::string> unreadable_;
};

}  // namespace hearsay
