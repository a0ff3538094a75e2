#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "sim/embedding.hpp"

namespace hearsay::cli {
namespace {

std::string predictions_of(const sim::Embedding& embedding, std::size_t nodes) {
  std::string text;
  for (std::size_t from = 0; from < nodes; ++from) {
    for (std::size_t to = 0; to < nodes; ++to)
      text += fmt::format("{:.8g}{}", embedding.predict(from, to), to + 1 < nodes ? ',' : '\n');
  }
  return text;
}

Lines table_of(const Json& result) {
  const auto percent = [&](const char* key) { return fmt::format("{:.2f}%", 100 * result.value(key, 0.0)); };
  return {{"METHOD", "NODES", "PAIRS", "PROBES EACH", "MEDIAN ERROR", "P90 ERROR"},
          {plain(result, "method"), plain(result, "nodes"), plain(result, "pairs"), plain(result, "probes"),
           percent("median_error"), percent("p90_error")}};
}

sim::Chart scatter(const sim::RoundTrips& matrix, const sim::Embedding& embedding) {
  constexpr double kShown = 3000;
  sim::Chart chart{.section = "Fit",
                   .title = "Predicted round trip, ms",
                   .x_title = "measured, ms",
                   .series = {{.name = "a sample of pairs", .x = Json::array(), .dots = true}},
                   .large = true};
  Random random(1);
  const double share = kShown / static_cast<double>(matrix.nodes() * matrix.nodes());
  for (std::size_t from = 0; from < matrix.nodes(); ++from) {
    for (std::size_t to = 0; to < matrix.nodes(); ++to) {
      if (!(matrix.rows[from][to] > 0) || !random.chance(share)) continue;
      chart.series.front().x.push_back(matrix.rows[from][to]);
      chart.series.front().values.push_back(embedding.predict(from, to));
    }
  }
  return chart;
}

Json run(const Arguments& arguments) {
  const std::uint64_t probes = arguments.whole("--probes", 1000, 1, 1'000'000);
  const std::string method = arguments.text("--method", "refit");
  const auto matrix = sim::RoundTrips::read(arguments.text("MATRIX"), read_table_options(arguments));
  if (matrix.absurd > 0)
    warn(fmt::format("left out {} of more than a minute", count_of(matrix.absurd, "round trip")));
  sim::Embedding embedding(matrix, sim::coordinate_method_named(method),
                           arguments.whole("--seed", 1, 0, ~0ULL));
  const OutputFile predictions(arguments.text("--predictions"), "the predictions");
  const ReportFile file(arguments.text("--report"));

  sim::Chart curve{.section = "Fit",
                   .title = "Relative error, %",
                   .x_title = "probes by each node",
                   .series = {{"median"}, {"p90"}},
                   .logarithmic = true};
  Progress progress("probing");
  sim::Embedding::Errors errors;
  for (const std::uint64_t checkpoint :
       arguments.has("--report") ? sim::checkpoints_to(probes) : std::vector{probes}) {
    while (embedding.probes() < checkpoint) {
      embedding.probe();
      progress.update(static_cast<double>(embedding.probes()) / static_cast<double>(probes));
    }
    errors = embedding.errors();
    curve.x.push_back(checkpoint);
    curve.series.front().values.push_back(100 * errors.median);
    curve.series.back().values.push_back(100 * errors.p90);
  }
  Json result{{"method", method}, {"nodes", matrix.nodes()},       {"pairs", errors.pairs},
              {"probes", probes}, {"median_error", errors.median}, {"p90_error", errors.p90}};
  if (arguments.has("--predictions")) predictions.write(predictions_of(embedding, matrix.nodes()));
  file.write({.title = "Coordinates for " + arguments.text("MATRIX"),
              .table = table_of(result),
              .charts = {curve, scatter(matrix, embedding)}});
  return result;
}

}  // namespace

Command fit_coordinates_command() {
  const Options own{
      {"MATRIX", "", "A square CSV of round trips in ms, with no header; empty is not measured",
       Option::Kind::kRequired},
      {"--probes", "N", "How many random peers each node measures (default: 1000)"},
      {"--method", "NAME", "refit (the default, and what agents use), serf or vivaldi"},
      {"--predictions", "FILE", "Write the predicted round trips, as a matrix of the same shape"},
      seed_option(),
      report_option()};
  return {.name = "fit coordinates",
          .help = "Find network coordinates for a matrix of round trips, as its nodes would",
          .options = own + format_options(),
          .run = run,
          .show = [](const Json& result) { print_table(table_of(result)); }};
}

}  // namespace hearsay::cli
