#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/rows.hpp"
#include "table/records.hpp"
#include "table/totals.hpp"

namespace hearsay {

struct TableOptions {
  std::optional<char> separator;  ///< Found from the file when not given.
  DecimalMark decimal = DecimalMark::kUnstated;
  std::string encoding;  ///< UTF-8 when not given.
  /// Columns that the caller will ask for.
  std::vector<std::string> wanted;
  bool has_header = true;  ///< If not, the columns have no names, and the first row says how many there are.
  /// For one batch of a larger file, with its totals taken out. Errors count rows from here, not lines.
  std::optional<std::uint64_t> first_row;
};

/// One character, or "tab"; nothing for empty text. Throws InputError.
std::optional<char> parse_separator(std::string_view text);

/// Throws InputError if both are given.
DecimalMark decimal_mark(bool is_comma, bool is_point);

/// Appends one line of CSV with commas.
void append_csv_row(std::string& text, std::span<const std::string_view> cells);

/// Which columns to take, by any spelling of their names.
struct Selection {
  std::vector<std::string> numbers;
  std::vector<std::string> labels;
  std::string weight;
};

/// The one reader of CSV and JSON Lines, for files and request bodies alike. It streams, in constant memory.
/// Everything here throws InputError, naming the file and the line.
class Table {
 public:
  Table(Input input, TableOptions options);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  ~Table() = default;

  /// Passes over empty rows, and rows of totals.
  bool next();
  /// Up to `most` more rows; none at the end.
  /// `after_row` may look at each row's other cells.
  Rows read(const Selection& selection, std::size_t most, const std::function<void()>& after_row = {});

  [[nodiscard]] const Input& input() const { return input_; }
  [[nodiscard]] const std::vector<std::string>& columns() const { return records_->columns; }
  [[nodiscard]] bool has(std::string_view name) const;
  [[nodiscard]] std::size_t column(std::string_view name) const;
  /// Says that the table lacks a column, and which it has.
  [[nodiscard]] std::string lacks(std::string_view name) const;

  /// What one row of the selection costs in memory, in numbers.
  [[nodiscard]] std::size_t cells_for(const Selection& selection) const;

  [[nodiscard]] std::span<const std::string_view> cells() const { return records_->cells; }
  [[nodiscard]] std::string_view cell(std::size_t column) const;
  /// NaN for a cell with no digits, such as an empty one or "NA". A cell that has digits but is no number,
  /// such as "1,250", is an error, since skipping those would bias the answer.
  [[nodiscard]] double number(std::size_t column) const;
  [[nodiscard]] std::string label(std::size_t column) const;
  [[nodiscard]] std::string where() const;
  /// Says that a row of totals has been passed over, if one has.
  [[nodiscard]] const std::string& remark() const { return remark_; }

 private:
  void require_missing(std::size_t column) const;

  Input input_;
  TableOptions options_;
  std::unique_ptr<Records> records_;
  std::optional<Totals> totals_;
  std::string remark_;
  std::uint64_t rows_read_ = 0;
};

}  // namespace hearsay
