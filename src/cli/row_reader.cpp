#include "cli/row_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/output.hpp"

namespace hearsay::cli {
namespace {

constexpr std::size_t kBatchRows = 1024;

Term only_column(const Table& table) {
  if (table.has(kValueColumn)) return {.column = kValueColumn};
  if (table.columns().size() == 1) return {.column = table.columns().front()};
  throw InputError(table.lacks(kValueColumn) + "; choose one with --column");
}

// Any other word is an error, since skipping all of one outcome would bias the answer.
double read_flag(const Table& table, std::size_t column) {
  const std::string word = column_key(table.cell(column));
  const auto is_among = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
  };
  if (is_among({"true", "yes", "t", "y"})) return 1;
  if (is_among({"false", "no", "f", "n"})) return 0;
  if (is_among({"", "_", "na", "n/a", "#n/a", "nan", "null", "none"})) return kMissing;
  if (const double number = table.number(column); number == 0 || number == 1) return number;
  throw InputError(
      fmt::format("{}: {} in column {} is neither yes nor no; write 1 or 0, true or false, or yes or no",
                  table.where(), quote(table.cell(column)), quote(table.columns()[column])));
}

}  // namespace

RowsRead read_rows(const Arguments& arguments, RowNeeds needs, const RowBatchUse& use) {
  std::vector<Term>& terms = needs.terms;
  TableOptions options = read_table_options(arguments);
  for (const Term& term : terms) options.wanted.push_back(term.column);
  Table table(Input::open(arguments.text("FILE")), options);
  if (terms.empty()) terms = {only_column(table)};
  std::vector<std::size_t> columns;
  columns.reserve(terms.size());
  for (const Term& term : terms) columns.push_back(table.column(term.column));
  const std::string weight_name = arguments.text("--weight-column");
  const std::size_t weight_column = weight_name.empty() ? 0 : table.column(weight_name);

  RowsRead read{.file = table.input().name};
  std::string first_skip;
  std::vector<double> values;
  std::vector<double> weights;
  Progress progress("reading");
  while (table.next()) {
    const Term* lacked = nullptr;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const bool is_flag = needs.ends_with_flag && i + 1 == terms.size();
      values.push_back(is_flag ? read_flag(table, columns[i]) : terms[i].apply(table.number(columns[i])));
      if (lacked == nullptr && std::isnan(values.back())) lacked = &terms[i];
    }
    const double weight = weight_name.empty() ? 1 : table.number(weight_column);
    if (lacked != nullptr || (!weight_name.empty() && !needs.is_good_weight(weight))) {
      values.resize(values.size() - terms.size());
      if (read.skipped++ == 0)
        first_skip = fmt::format("{} has no usable {}", table.where(),
                                 quote(lacked != nullptr ? lacked->name() : weight_name));
      continue;
    }
    weights.push_back(weight);
    if (++read.used % kBatchRows != 0) continue;
    use(values, weights);
    values.clear();
    weights.clear();
    progress.update(table.input().progress(), count_of(read.used, "row"));
  }
  use(values, weights);

  const std::string skips = fmt::format("skipped {} of {}; {}", read.skipped,
                                        count_of(read.skipped + read.used, "row"), first_skip);
  if (read.used < needs.least_rows) {
    throw InputError(fmt::format("{} has {}, and this needs at least {}{}", read.file,
                                 count_of(read.used, "usable row"), needs.least_rows,
                                 read.skipped > 0 ? " (" + skips + ")" : ""));
  }
  if (read.skipped > 0) warn(skips);
  return read;
}

}  // namespace hearsay::cli
