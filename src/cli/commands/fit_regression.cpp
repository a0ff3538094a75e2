#include <fmt/core.h>

#include <cmath>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/row_reader.hpp"
#include "json/watch_json.hpp"

namespace hearsay::cli {
namespace {

Json run(const Arguments& arguments) {
  const Formula formula = parse_formula(arguments.text("FORMULA"));
  RegressionSummary summary(formula.features.size());
  const RowsRead read = read_rows(
      arguments, {.terms = formula.row_terms(), .least_rows = formula.coefficients()},
      [&](std::span<const double> values, std::span<const double> weights) { summary.add(values, weights); });

  const Fit fit = summary.fit(formula.intercept);
  Json result{{"rows", summary.rows()}, {"skipped", read.skipped}, {"r2", or_null(fit.r2)}};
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
  const Options own{file_option(),
                    {"FORMULA", "", "Such as 'y ~ a + b^2 + log(c)'; end it with '- 1' for no intercept",
                     Option::Kind::kRequired}};
  return {.name = "fit regression",
          .help = "Fit a linear model to a file by least squares",
          .options = own + table_options(),
          .run = run,
          .show = show};
}

}  // namespace hearsay::cli
