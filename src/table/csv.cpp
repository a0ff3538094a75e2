#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "hearsay/error.hpp"
#include "table/numbers.hpp"
#include "table/records.hpp"
#include "table/splitter.hpp"

namespace hearsay {
namespace {

constexpr std::size_t kSampleRows = 50;

using Sample = std::vector<std::vector<std::string>>;

Sample sample_of(std::string_view start, char separator) {
  Splitter splitter(separator);
  Sample sample;
  std::vector<std::string_view> cells;
  std::uint64_t line = 0;
  for (const std::string_view piece : {start, std::string_view()}) {
    if (sample.size() < kSampleRows) splitter.push(piece);
    while (sample.size() < kSampleRows && splitter.pull(cells, line))
      sample.emplace_back(cells.begin(), cells.end());
  }
  return sample;
}

bool is_number(const std::string& cell) {
  return !std::isnan(read_number(cell, DecimalMark::kPoint)) ||
         !std::isnan(read_number(cell, DecimalMark::kComma));
}

std::size_t usual_width(const Sample& sample) {
  std::pair<std::ptrdiff_t, std::size_t> commonest;
  for (const auto& row : sample)
    commonest =
        std::max(commonest, {std::ranges::count(sample, row.size(), &Sample::value_type::size), row.size()});
  return commonest.second;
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
  const std::size_t usual = usual_width(sample);
  bool in_data = false;
  for (std::size_t row = 0; row < sample.size(); ++row) {
    const auto named = std::ranges::count_if(sample[row], [&](const std::string& cell) {
      return std::ranges::count(wanted, column_key(cell)) > 0;
    });
    const auto filled =
        std::ranges::count_if(sample[row], [](const std::string& cell) { return !cell.empty(); });
    const bool has_number = std::ranges::any_of(sample[row], is_number);
    in_data = in_data || (has_number && sample[row].size() == usual);
    const std::pair<std::size_t, std::size_t> score(has_header ? named : int{in_data}, in_data ? 0 : filled);
    if (score > best) {
      best = score;
      layout.header = row;
    }
  }
  const std::size_t width = sample.empty() ? 0 : sample[layout.header].size();
  const auto as_wide = std::ranges::count(sample, width, &std::vector<std::string>::size);
  layout.merit = {best.first, width > 1 ? as_wide : 0,
                  width > 1 && std::ranges::all_of(sample.back(), is_number), width};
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
      const std::string& cell = row[column];
      if (!is_number(cell)) continue;
      const double by_point = read_number(cell, DecimalMark::kPoint);
      const double by_comma = read_number(cell, DecimalMark::kComma);
      if (std::isnan(by_comma)) return "";
      has_decimal_comma = has_decimal_comma || std::isnan(by_point);
      if (by_point == by_comma) with_whole.insert(column);
      if (by_point != by_comma && parse_number(cell)) with_point.emplace(column, cell);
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
      : input_(input), start_(start), splitter_(layout.separator), first_row_waits_(!has_header) {
    splitter_.push(start_);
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
      if (splitter_.open_row_bytes() > limits::kLineBytes) {
        throw InputError(
            fmt::format("{}, line {}: the row is longer than 1 MiB, or a quote in it is never closed",
                        input_.name, splitter_.open_line()));
      }
      const std::string_view piece = input_.read();
      ended_ = piece.empty();
      if (ended_ && splitter_.is_in_quotes())
        throw InputError(
            fmt::format("{}, line {}: a quote is never closed", input_.name, splitter_.open_line()));
      splitter_.push(piece);
    }
    return true;
  }

  Input& input_;
  std::string start_;
  Splitter splitter_;
  bool first_row_waits_;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Records> read_csv(Input& input, std::string_view start, std::optional<char> separator,
                                  const std::vector<std::string>& wanted, bool has_header) {
  std::vector<std::string> keys;
  std::ranges::transform(wanted, std::back_inserter(keys), column_key);
  const std::string_view head = start.substr(0, start.find_first_of("\r\n", 64 * limits::kKiB));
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
