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

class Batcher {
 public:
  Batcher(const Table& table, const RowNeeds& needs, std::string weight_name)
      : table_(table),
        needs_(needs),
        weight_name_(std::move(weight_name)),
        weight_column_(weight_name_.empty() ? 0 : table.column(weight_name_)) {
    columns_.reserve(needs.terms.size());
    for (const Term& term : needs.terms) columns_.push_back(table.column(term.column));
  }

  /// Takes the table's current row, or says why not.
  std::optional<std::string> take() {
    const Term* lacked = nullptr;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (needs_.ends_with_flag && i + 1 == columns_.size()) {
        values_.push_back(read_flag(table_, columns_[i]));
      } else {
        values_.push_back(needs_.terms[i].apply(table_.number(columns_[i])));
      }
      if (lacked == nullptr && std::isnan(values_.back())) lacked = &needs_.terms[i];
    }
    const double weight = weight_name_.empty() ? 1 : table_.number(weight_column_);
    if (lacked == nullptr && (weight_name_.empty() || needs_.is_good_weight(weight))) {
      weights_.push_back(weight);
      return std::nullopt;
    }
    values_.resize(values_.size() - columns_.size());
    return "has no usable " + quote(lacked != nullptr ? lacked->name() : weight_name_);
  }

  void flush(const RowBatchUse& use) {
    use(values_, weights_);
    values_.clear();
    weights_.clear();
  }

 private:
  const Table& table_;
  const RowNeeds& needs_;
  std::string weight_name_;
  std::size_t weight_column_;
  std::vector<std::size_t> columns_;
  std::vector<double> values_;
  std::vector<double> weights_;
};

}  // namespace

RowsRead read_rows(const Arguments& arguments, RowNeeds needs, const RowBatchUse& use) {
  TableOptions options = read_table_options(arguments);
  for (const Term& term : needs.terms) options.wanted.push_back(term.column);
  Table table(Input::open(arguments.text("FILE")), options);
  if (needs.terms.empty()) needs.terms = {only_column(table)};

  Batcher batcher(table, needs, arguments.text("--weight-column"));
  RowsRead read{.file = table.input().name};
  std::string first_skip;
  Progress progress("reading");
  while (table.next()) {
    if (const auto cause = batcher.take()) {
      if (read.skipped++ == 0) first_skip = table.where() + " " + *cause;
    } else if (++read.used % kBatchRows == 0) {
      batcher.flush(use);
      progress.update(table.input().progress(), count_of(read.used, "row"));
    }
  }
  batcher.flush(use);

  const std::string skips = fmt::format("skipped {} of {}; {}", read.skipped,
                                        count_of(read.skipped + read.used, "row"), first_skip);
  if (read.used < needs.least_rows) {
    throw InputError(fmt::format("{} has {}, and this needs at least {}{}", read.file,
                                 count_of(read.used, "usable row"), needs.least_rows,
                                 read.skipped > 0 ? " (" + skips + ")" : ""));
  }
  if (read.skipped > 0) warn(skips);
  if (!table.remark().empty()) warn(table.remark());
  return read;
}

}  // namespace hearsay::cli
