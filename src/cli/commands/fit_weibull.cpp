#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/output.hpp"
#include "cli/row_reader.hpp"
#include "json/weibull_json.hpp"

namespace hearsay::cli {
namespace {

std::vector<Lifetime> read_lifetimes(const Arguments& arguments, RowsRead& read) {
  RowNeeds needs{.terms = {{.column = arguments.text("--duration")}}};
  const bool has_entry = arguments.has("--entry");
  if (has_entry) needs.terms.push_back({.column = arguments.text("--entry")});
  if (arguments.has("--event")) needs.terms.push_back({.column = arguments.text("--event")});
  needs.ends_with_flag = arguments.has("--event");

  std::vector<Lifetime> lifetimes;
  const std::size_t width = needs.terms.size();
  read =
      read_rows(arguments, needs, [&](std::span<const double> values, std::span<const double> /*weights*/) {
        for (; !values.empty(); values = values.subspan(width))
          lifetimes.push_back(
              {values[0], !needs.ends_with_flag || values[width - 1] == 1, has_entry ? values[1] : 0});
      });
  const std::size_t instants = std::erase_if(
      lifetimes, [](const Lifetime& life) { return life.exit == life.entry && life.exit >= 0; });
  if (instants > 0) warn(fmt::format("skipped {} that lasted no time at all", count_of(instants, "row")));
  read.skipped += instants;
  return lifetimes;
}

Lines table_of(const Json& fit) {
  Lines lines{{"", "ESTIMATE", fit.contains("intervals") ? "95% INTERVAL" : ""}};
  for (const char* name : {"shape", "scale", "mean", "median"}) {
    const Json bounds = fit.value("intervals", Json::object()).value(name, Json());
    lines.push_back(
        {name, plain(fit, name), bounds.is_null() ? "" : plain(bounds[0]) + " to " + plain(bounds[1])});
  }
  return lines;
}

std::string note_on(const Json& fit) {
  const auto rows = fit.value("rows", 0U);
  const auto deaths = fit.value("deaths", 0U);
  return deaths == rows
             ? fmt::format("All {} lifetimes count as ended. If some had not, say which with --event.", rows)
             : fmt::format("{} among {} lifetimes.", count_of(deaths, "death"), rows);
}

sim::Chart plot_of(std::span<const Lifetime> lifetimes, const Weibull& weibull, const std::string& column) {
  constexpr std::size_t kShown = 2000;
  const std::vector<PlotPoint> points = probability_plot(lifetimes);
  sim::Chart::Series deaths{.name = "deaths", .x = Json::array(), .dots = true};
  // Every early death, since each moves the plot, and then fewer.
  for (std::size_t i = 0; i < points.size(); i += 1 + std::min(i / 100, points.size() / kShown)) {
    deaths.x.push_back(points[i].log_time);
    deaths.values.push_back(points[i].log_hazard);
  }
  sim::Chart::Series line{.name = "the fit", .x = Json::array()};
  for (const PlotPoint& end : {points.front(), points.back()}) {
    line.x.push_back(end.log_time);
    line.values.push_back(weibull.shape * (end.log_time - std::log(weibull.scale)));
  }
  return {.section = "Probability plot: Weibull lifetimes lie along a line",
          .title = "ln(−ln(share still alive))",
          .x_title = fmt::format("ln({})", column),
          .series = {deaths, line},
          .large = true};
}

Json run(const Arguments& arguments) {
  const bool by_ranks = arguments.choice("--method", {"mle", "rank"}) == 1;
  const ReportFile file(arguments.text("--report"));
  RowsRead read;
  const std::vector<Lifetime> lifetimes = read_lifetimes(arguments, read);
  const WeibullFit fit = by_ranks ? WeibullFit{fit_weibull_by_ranks(lifetimes)} : fit_weibull(lifetimes);
  const Weibull& weibull = fit.weibull;
  Json result = by_ranks ? write_weibull(weibull, "") : write_weibull(fit, "");
  if (!by_ranks) result["log_likelihood"] = fit.log_likelihood;
  result.update({{"rows", lifetimes.size()},
                 {"deaths", std::ranges::count(lifetimes, true, &Lifetime::died)},
                 {"skipped", read.skipped}});
  if (arguments.has("--report")) {
    file.write({.title = "Lifetimes in " + read.file,
                .note = note_on(result),
                .table = table_of(result),
                .charts = {plot_of(lifetimes, weibull, arguments.text("--duration"))}});
  }
  return result;
}

void show(const Json& fit) {
  print_table(table_of(fit));
  fmt::print("\n{}\n", note_on(fit));
}

}  // namespace

Command fit_weibull_command() {
  const Options own{
      file_option(),
      {"--duration", "COLUMN", "The age at death, or when last seen alive", Option::Kind::kRequired},
      {"--event", "COLUMN", "1, true or yes for a death; 0, false or no if still alive (default: all died)"},
      {"--entry", "COLUMN", "The age at which watching began (default: 0)"},
      {"--method", "NAME", "mle (the default), or rank, which is the slides' regression"},
      report_option()};
  return {.name = "fit weibull",
          .help = "Fit a Weibull distribution to lifetimes, some of which may not have ended",
          .options = own + format_options(),
          .run = run,
          .show = show};
}

}  // namespace hearsay::cli
