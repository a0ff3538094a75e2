#include "table/table.hpp"

#include <csv.h>
#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "hearsay/error.hpp"

namespace hearsay {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr const char* kNameEncoding = "name its encoding, as in --encoding windows-1252";

std::string read_start(const Input& input) {
  std::string start;
  for (auto piece = input.read(); !piece.empty(); piece = input.read()) {
    start += piece;
    // A slow producer should not have to fill the sample before its first rows are read.
    if (start.size() >= limits::kLineBytes || (!input.ready(200ms) && std::ranges::count(start, '\n') >= 2))
      break;
  }
  if (start.starts_with(kByteOrderMark)) start.erase(0, kByteOrderMark.size());
  if (start.find('\0') != std::string::npos) {
    throw InputError(
        fmt::format("{} has NUL bytes; if it is UTF-16, add --encoding utf-16, and if it is a spreadsheet, "
                    "save it as CSV",
                    input.name));
  }
  if (trim(start).empty()) throw InputError(fmt::format("{} is empty", input.name));
  return start;
}

}  // namespace

std::optional<char> parse_separator(std::string_view text) {
  if (text.empty()) return std::nullopt;
  if (text == "tab" || text == "\\t") return '\t';
  if (text.size() == 1) return text.front();
  throw InputError(fmt::format("a separator is one character, or 'tab', not {}", quote(text)));
}

DecimalMark decimal_mark(bool is_comma, bool is_point) {
  if (is_comma && is_point) throw InputError("the decimal mark is a comma or a point, not both");
  if (is_comma) return DecimalMark::kComma;
  return is_point ? DecimalMark::kPoint : DecimalMark::kUnstated;
}

void append_csv_row(std::string& text, std::span<const std::string_view> cells) {
  for (const std::string_view cell : cells) {
    if (std::ranges::none_of(
            cell, [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r' || c == '{'; })) {
      text += cell;
    } else {
      const std::size_t start = text.size();
      text.resize(start + csv_write(nullptr, 0, cell.data(), cell.size()));
      csv_write(&text[start], text.size() - start, cell.data(), cell.size());
    }
    text += ',';
  }
  if (!cells.empty()) text.back() = '\n';
}

Table::Table(Input input, TableOptions options) : input_(std::move(input)), options_(std::move(options)) {
  if (!options_.encoding.empty()) input_ = input_.decoded(options_.encoding);
  const std::string start = read_start(input_);
  const std::string_view text = trim(start);
  if (text.starts_with('[') && trim(text.substr(1)).starts_with('{')) {
    throw InputError(
        fmt::format("{} is a JSON array; give one object a line, as jq -c '.[]' does", input_.name));
  }
  records_ = text.starts_with('{')
                 ? read_json_lines(input_, start)
                 : read_csv(input_, start, options_.separator, options_.wanted, options_.has_header);
  if (!records_->doubtful_point.empty() && options_.decimal == DecimalMark::kUnstated) {
    throw InputError(
        fmt::format("{}: the point in {} may mark thousands; add --decimal-comma if it does, and "
                    "--decimal-point if not",
                    input_.name, quote(records_->doubtful_point)));
  }
  if (options_.first_row || !options_.has_header || text.starts_with('{')) return;
  std::vector<std::size_t> wanted;
  for (const std::string& name : options_.wanted) {
    if (has(name)) wanted.push_back(column(name));
  }
  totals_.emplace(std::move(wanted), options_.decimal);
}

bool Table::next() {
  ++rows_read_;
  while (records_->next()) {
    if (!totals_ || !totals_->is_one(records_->cells)) return true;
    if (remark_.empty()) remark_ = where() + " is a row of totals, so it is left out, with any like it";
  }
  return false;
}

bool Table::has(std::string_view name) const {
  return std::ranges::count(columns(), column_key(name), column_key) > 0;
}

std::size_t Table::column(std::string_view name) const {
  const auto matches = std::ranges::count(columns(), column_key(name), column_key);
  if (matches == 0) throw InputError(lacks(name));
  if (matches > 1) {
    throw InputError(fmt::format("{} has {} columns named {}, apart from letter case and spacing; rename one",
                                 input_.name, matches, quote(name)));
  }
  return std::ranges::find(columns(), column_key(name), column_key) - columns().begin();
}

std::string Table::lacks(std::string_view name) const {
  constexpr std::size_t kListed = 30;
  std::vector<std::string> names;
  for (const std::string& known : columns()) {
    if (names.size() <= kListed) names.push_back(names.size() == kListed ? "..." : quote(known));
  }
  const bool garbled = !std::ranges::all_of(
      columns(), [](const std::string& known) { return simdjson::validate_utf8(known); });
  return fmt::format("{} has no column {}; its columns are {}{}", input_.name, quote(name), join(names),
                     garbled ? std::string(". Its header is not UTF-8; ") + kNameEncoding : "");
}

std::string Table::where() const {
  if (options_.first_row) return fmt::format("{}, row {}", input_.name, *options_.first_row + rows_read_ - 1);
  return fmt::format("{}, line {}", input_.name, records_->line);
}

std::string_view Table::cell(std::size_t column) const {
  return column < records_->cells.size() ? records_->cells[column] : std::string_view();
}

double Table::number(std::size_t column) const {
  double value = totals_ ? totals_->number(column) : kMissing;
  if (std::isnan(value)) value = read_number(cell(column), options_.decimal);
  if (std::isnan(value)) require_missing(column);
  return value;
}

void Table::require_missing(std::size_t column) const {
  const std::string_view text = trim(cell(column));
  // A spreadsheet's #DIV/0! has a digit, and so may a header repeated where two files were joined.
  constexpr std::string_view kFullWidth = "\xEF\xBC";
  const bool has_digit =
      text.find_first_of("0123456789") != std::string::npos || text.starts_with(kFullWidth);
  if (!has_digit || text.starts_with('#') || text == columns()[column]) return;
  const bool by_comma = !std::isnan(read_number(text, DecimalMark::kComma));
  const bool by_point = !std::isnan(read_number(text, DecimalMark::kPoint));
  const char* advice = "write it with no unit or currency, or leave the cell empty";
  if (by_comma) advice = "if its comma is a decimal mark, add --decimal-comma";
  if (by_point) advice = "its point marks no thousands, so leave out --decimal-comma";
  if (by_comma && by_point)
    advice = "add --decimal-comma if its comma is a decimal mark, or --decimal-point if it marks thousands";
  throw InputError(fmt::format("{}: {} in column {} is not a number; {}", where(), quote(cell(column)),
                               options_.has_header ? quote(columns()[column]) : std::to_string(column + 1),
                               advice));
}

std::string Table::label(std::size_t column) const {
  const std::string_view text = trim(cell(column));
  if (text.empty()) return "";
  if (!simdjson::validate_utf8(text)) {
    throw InputError(
        fmt::format("{}: column {} is not UTF-8; {}", where(), quote(columns()[column]), kNameEncoding));
  }
  if (!is_name(text)) check_name(text, fmt::format("{}: a label", where()));
  return std::string(text);
}

std::size_t Table::cells_for(const Selection& selection) const {
  const auto distinct = [this](const std::vector<std::string>& names) {
    return std::min(names.size(), columns().size());
  };
  return distinct(selection.numbers) + (distinct(selection.labels) * sizeof(std::string) / sizeof(double));
}

Rows Table::read(const Selection& selection, std::size_t most, const std::function<void()>& after_row) {
  Rows rows;
  std::map<std::vector<double>*, std::size_t> numbers;
  std::map<std::vector<std::string>*, std::size_t> labels;
  for (const std::string& name : selection.numbers) numbers[&rows.numbers[column_key(name)]] = column(name);
  for (const std::string& name : selection.labels) labels[&rows.labels[column_key(name)]] = column(name);
  if (!selection.weight.empty()) numbers[&rows.weights] = column(selection.weight);
  const std::vector<std::pair<std::vector<double>*, std::size_t>> flat(numbers.begin(), numbers.end());
  while (rows.size < most && next()) {
    ++rows.size;
    for (const auto& [values, index] : flat) values->push_back(number(index));
    for (const auto& [values, index] : labels) values->push_back(label(index));
    if (after_row) after_row();
  }
  return rows;
}

}  // namespace hearsay
