#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "json/watch_json.hpp"

namespace hearsay::cli {
namespace {

constexpr std::size_t kBatchRows = 1024;

struct Skips {
  std::uint64_t rows = 0;
  std::string first;
};

RegressionSummary summarise(Table& table, const std::vector<Term>& terms, const std::string& weight_column,
                            Skips& skips) {
  std::vector<std::size_t> columns;
  std::ranges::transform(terms, std::back_inserter(columns),
                         [&](const Term& term) { return table.column(term.column); });
  const bool weighted = !weight_column.empty();
  const std::size_t weight_index = weighted ? table.column(weight_column) : 0;

  RegressionSummary summary(terms.size() - 1);
  std::vector<double> rows;
  std::vector<double> weights;
  Progress progress("fitting");
  while (table.next()) {
    const std::size_t start = rows.size();
    for (std::size_t i = 0; i < terms.size(); ++i) rows.push_back(terms[i].apply(table.number(columns[i])));
    const double weight = weighted ? table.number(weight_index) : 1;
    const auto lacked = static_cast<std::size_t>(
        std::ranges::find_if(std::span(rows).subspan(start), [](double value) { return std::isnan(value); }) -
        std::span(rows).subspan(start).begin());
    if (lacked < terms.size() || !is_usable_weight(weight)) {
      rows.resize(start);
      if (skips.rows++ > 0) continue;
      skips.first = fmt::format("{} has no usable {}", table.where(),
                                quote(lacked < terms.size() ? terms[lacked].name() : weight_column));
      continue;
    }
    weights.push_back(weight);
    if (weights.size() < kBatchRows) continue;
    summary.add(rows, weights);
    rows.clear();
    weights.clear();
    progress.update(table.input().progress(), count_of(summary.rows(), "row"));
  }
  summary.add(rows, weights);
  return summary;
}

Json run(const Arguments& arguments) {
  const Formula formula = parse_formula(arguments.text("FORMULA"));
  TableOptions options = read_table_options(arguments);
  for (const Term& term : formula.row_terms()) options.wanted.push_back(term.column);
  Table table(Input::open(arguments.text("FILE")), options);

  Skips skips;
  const RegressionSummary summary =
      summarise(table, formula.row_terms(), arguments.text("--weight-column"), skips);
  const std::string skipped = fmt::format("skipped {} of {}; {}", skips.rows,
                                          count_of(skips.rows + summary.rows(), "row"), skips.first);
  if (summary.rows() < formula.coefficients()) {
    throw InputError(fmt::format("{} has {}, and this formula needs at least {}{}", table.input().name,
                                 count_of(summary.rows(), "usable row"), formula.coefficients(),
                                 skips.rows > 0 ? " (" + skipped + ")" : ""));
  }
  if (skips.rows > 0) warn(skipped);

  const Fit fit = summary.fit(formula.intercept);
  Json result{{"rows", summary.rows()}, {"skipped", skips.rows}, {"r2", or_null(fit.r2)}};
  result["rmse"] = std::sqrt(summary.squared_error(fit.model) / summary.target().weight);
  result.update(write_coefficients(formula, fit.model, fit.dropped));
  return result;
}

void show(const Json& fit) {
  print_coefficients(fit);
  fmt::print("\nr2 {}, rmse {}, on {} rows ({} skipped)\n",
             fit.at("r2").is_null() ? "undefined, since the target is constant" : plain(fit, "r2"),
             plain(fit, "rmse"), plain(fit, "rows"), plain(fit, "skipped"));
}

}  // namespace

Command fit_regression_command() {
  const Options own{
      {"FILE", "", "CSV or JSON Lines, gzip or not, or - for standard input", Option::Kind::kRequired},
      {"FORMULA", "", "Such as 'y ~ a + b^2 + log(c)'; end it with '- 1' for no intercept",
       Option::Kind::kRequired}};
  return {.name = "fit regression",
          .help = "Fit a linear model to a file by least squares",
          .options = own + table_options(),
          .run = run,
          .show = show};
}

}  // namespace hearsay::cli
