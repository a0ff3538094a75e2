#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "hearsay/error.hpp"
#include "table/numbers.hpp"
#include "table/records.hpp"

namespace hearsay {
namespace {

constexpr std::size_t kSampleRows = 50;

// libcsv pushes cells at us; this queues them to be pulled a row at a time.
class Splitter {
 public:
  explicit Splitter(char separator) {
    csv_init(&parser_, CSV_REPALL_NL);
    csv_set_delim(&parser_, separator);
  }
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  /// An empty piece ends the input. Rows that were not pulled are kept.
  void push(std::string_view piece) {
    if (next_row_ == rows_.size()) forget_pulled();
    if (piece.empty()) {
      unclosed_quote_ = parser_.quoted != 0 && parser_.pstate != kMayHaveEnded;
      csv_fini(&parser_, on_cell, on_row, this);
    } else {
      csv_parse(&parser_, piece.data(), piece.size(), on_cell, on_row, this);
    }
  }

  bool pull(std::vector<std::string_view>& cells, std::uint64_t& line) {
    if (next_row_ == rows_.size()) return false;
    cells.clear();
    for (std::size_t cell = next_row_ == 0 ? 0 : rows_[next_row_ - 1].end; cell < rows_[next_row_].end;
         ++cell) {
      const std::size_t begin = cell == 0 ? 0 : cell_ends_[cell - 1];
      cells.emplace_back(&text_[begin], cell_ends_[cell] - begin);
    }
    line = rows_[next_row_++].line;
    return true;
  }

  /// Of the row that is still being read; separators count too, since empty cells take memory.
  [[nodiscard]] std::size_t open_row_bytes() const {
    return parser_.entry_pos + (text_.size() - bytes_in_rows()) + (cell_ends_.size() - cells_in_rows());
  }
  [[nodiscard]] bool unclosed_quote() const { return unclosed_quote_; }
  [[nodiscard]] std::uint64_t open_line() const { return lines_ + 1; }

 private:
  // libcsv's state after a quote inside a quoted cell, which its header does not name.
  static constexpr int kMayHaveEnded = 3;

  struct Row {
    std::size_t end;
    std::uint64_t line;
  };

  [[nodiscard]] std::size_t cells_in_rows() const { return rows_.empty() ? 0 : rows_.back().end; }
  [[nodiscard]] std::size_t bytes_in_rows() const {
    return cells_in_rows() == 0 ? 0 : cell_ends_[cells_in_rows() - 1];
  }

  void forget_pulled() {
    const std::size_t bytes = bytes_in_rows();
    text_.erase(0, bytes);
    cell_ends_.erase(cell_ends_.begin(), cell_ends_.begin() + static_cast<std::ptrdiff_t>(cells_in_rows()));
    for (std::size_t& end : cell_ends_) end -= bytes;
    rows_.clear();
    next_row_ = 0;
  }

  static void on_cell(void* bytes, std::size_t size, void* self) {
    auto& splitter = *static_cast<Splitter*>(self);
    if (size > 0) splitter.text_.append(static_cast<const char*>(bytes), size);
    splitter.cell_ends_.push_back(splitter.text_.size());
  }

  static void on_row(int terminator, void* self) {
    auto& splitter = *static_cast<Splitter*>(self);
    const bool no_cells = splitter.cell_ends_.size() == splitter.cells_in_rows();
    if (std::exchange(splitter.last_terminator_, terminator) == '\r' && terminator == '\n' && no_cells)
      return;
    ++splitter.lines_;
    if (splitter.text_.size() == splitter.bytes_in_rows()) {
      splitter.cell_ends_.resize(splitter.cells_in_rows());
    } else {
      splitter.rows_.push_back({splitter.cell_ends_.size(), splitter.lines_});
    }
  }

  csv_parser parser_{};
  std::string text_;
  std::vector<std::size_t> cell_ends_;
  std::vector<Row> rows_;
  std::size_t next_row_ = 0;
  std::uint64_t lines_ = 0;
  int last_terminator_ = 0;
  bool unclosed_quote_ = false;
};

using Sample = std::vector<std::vector<std::string>>;

Sample sample_of(std::string_view start, char separator) {
  Splitter splitter(separator);
  splitter.push(start);
  splitter.push("");
  Sample sample;
  std::vector<std::string_view> cells;
  std::uint64_t line = 0;
  while (sample.size() < kSampleRows && splitter.pull(cells, line))
    sample.emplace_back(cells.begin(), cells.end());
  return sample;
}

bool is_number(const std::string& cell) {
  return read_number(cell, DecimalMark::kPoint) || read_number(cell, DecimalMark::kComma);
}

struct Layout {
  char separator = ',';
  std::size_t header = 0;
  // In order of weight: the wanted columns that the header names, the rows as wide as it, whether the last is
  // all numbers, and its width.
  std::tuple<std::size_t, std::size_t, bool, std::size_t> merit;
};

// The header is the row that names most wanted columns; failing that, the fullest row above the first number.
// A table with none starts at that number.
Layout layout_of(const Sample& sample, char separator, const std::vector<std::string>& wanted,
                 bool has_header) {
  Layout layout{.separator = separator};
  std::pair<std::size_t, std::size_t> best;
  bool in_data = false;
  for (std::size_t row = 0; row < sample.size(); ++row) {
    const auto named = std::ranges::count_if(sample[row], [&](const std::string& cell) {
      return std::ranges::count(wanted, column_key(cell)) > 0;
    });
    const auto filled =
        std::ranges::count_if(sample[row], [](const std::string& cell) { return !cell.empty(); });
    const bool has_number = std::ranges::any_of(sample[row], is_number);
    in_data = in_data || (has_number && sample[row].size() == sample.back().size());
    const std::pair<std::size_t, std::size_t> score(has_header ? named : int{in_data}, in_data ? 0 : filled);
    if (score > best) {
      best = score;
      layout.header = row;
    }
  }
  const std::size_t width = sample.empty() ? 0 : sample[layout.header].size();
  const auto as_wide = std::ranges::count(sample, width, &std::vector<std::string>::size);
  layout.merit = {best.first, width > 1 ? as_wide : 0, width > 1 && std::ranges::all_of(sample.back(), is_number), width};
  return layout;
}

// In some countries 1.250 is a thousand and more. It may be so here if no number in the sample rules it out,
// and either one has a decimal comma, or semicolons part the cells and a column has small whole numbers too.
std::string doubtful_point_in(const Sample& sample, char separator) {
  std::map<std::size_t, std::string> with_point;
  std::set<std::size_t> with_whole;
  bool has_decimal_comma = false;
  for (const auto& row : sample) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const auto by_point = read_number(row[column], DecimalMark::kPoint);
      const auto by_comma = read_number(row[column], DecimalMark::kComma);
      if (by_point && !by_comma) return "";
      has_decimal_comma = has_decimal_comma || (by_comma && !by_point);
      if (by_point && by_point == by_comma) with_whole.insert(column);
      if (by_point != by_comma && parse_number(row[column])) with_point.emplace(column, row[column]);
    }
  }
  const auto doubtful = std::ranges::find_if(with_point, [&](const auto& entry) {
    return has_decimal_comma || (separator == ';' && with_whole.contains(entry.first));
  });
  return doubtful == with_point.end() ? "" : doubtful->second;
}

class CsvRecords final : public Records {
 public:
  CsvRecords(Input& input, std::string_view start, const Layout& layout, bool has_header)
      : input_(input), splitter_(layout.separator), first_row_waits_(!has_header) {
    splitter_.push(start);
    for (std::size_t row = 0; row <= layout.header; ++row) pull();
    if (cells.size() > limits::kColumns) {
      throw InputError(fmt::format("{} has more than {} columns", input.name, limits::kColumns));
    }
    for (const std::string_view name : cells) columns.emplace_back(has_header ? trim(name) : "");
  }

  bool next() override {
    if (!std::exchange(first_row_waits_, false) && !pull()) return false;
    while (cells.size() > columns.size() && cells.back().empty()) cells.pop_back();
    if (cells.size() <= columns.size()) return true;
    throw InputError(
        fmt::format("{}, line {}: {} cells under a header of {}; quote any cell that has a separator "
                    "in it, or name the right one with --separator",
                    input_.name, line, cells.size(), columns.size()));
  }

 private:
  bool pull() {
    while (!splitter_.pull(cells, line)) {
      if (ended_) return false;
      const std::uint64_t open_line = splitter_.open_line();
      const std::string_view piece = input_.read();
      ended_ = piece.empty();
      splitter_.push(piece);
      if (splitter_.unclosed_quote()) {
        throw InputError(fmt::format("{}, line {}: a quote is never closed", input_.name, open_line));
      }
      if (splitter_.open_row_bytes() > limits::kLineBytes) {
        throw InputError(
            fmt::format("{}, line {}: the row is longer than 1 MiB, or a quote in it is never closed",
                        input_.name, splitter_.open_line()));
      }
    }
    return true;
  }

  Input& input_;
  Splitter splitter_;
  bool first_row_waits_;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Records> read_csv(Input& input, std::string_view start, std::optional<char> separator,
                                  const std::vector<std::string>& wanted, bool has_header) {
  std::vector<std::string> keys;
  std::ranges::transform(wanted, std::back_inserter(keys), column_key);
  const std::string_view head = start.substr(0, 64 * limits::kKiB);
  std::optional<Layout> best;
  for (const char candidate : separator ? std::string(1, *separator) : std::string(",;\t|")) {
    const Layout layout = layout_of(sample_of(head, candidate), candidate, keys, has_header);
    if (!best || layout.merit > best->merit) best = layout;
  }
  auto records = std::make_unique<CsvRecords>(input, start, best.value_or(Layout()), has_header);
  if (best) records->doubtful_point = doubtful_point_in(sample_of(head, best->separator), best->separator);
  return records;
}

}  // namespace hearsay
