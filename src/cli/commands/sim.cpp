#include <fmt/core.h>

#include <algorithm>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "experiments/scenario.hpp"

namespace hearsay::cli {
namespace {

using Column = sim::Study::Column;

std::vector<Column> columns_in(const Json& summary) {
  std::vector<Column> present;
  std::ranges::copy_if(
      sim::Study::named(summary.at("study")).columns, std::back_inserter(present), [&](const Column& column) {
        return std::ranges::any_of(summary.at("workloads"), [&](const Json& workload) {
          return std::ranges::any_of(workload.at("figures"),
                                     [&](const Json& figures) { return figures.contains(column.figure); });
        });
      });
  return present;
}

std::string cell(const Json& figures, const Column& column) {
  if (!figures.contains(column.figure)) return "-";
  const double mean = figures.value(column.figure, 0.0);
  std::string text = column.figure == std::string_view("bytes")
                         ? format_bytes(mean)
                         : fmt::format(fmt::runtime(column.format), mean);
  // The spread of every figure is in the JSON; the table would drown in them.
  if (column.chart != nullptr && figures.contains("deviations"))
    text += fmt::format(" ±{:.2g}", figures["deviations"].value(column.figure, 0.0));
  return text;
}

Lines table_of(const Json& summary) {
  const std::vector<Column> columns = columns_in(summary);
  Lines lines{{"CASE", "ALGORITHM"}};
  for (const Column& column : columns) lines.back().emplace_back(column.heading);
  for (const Json& workload : summary.at("workloads")) {
    std::string name = plain(workload, "name");
    for (const auto& algorithm : workload.at("figures").items()) {
      lines.push_back({std::exchange(name, ""), algorithm.key()});
      for (const Column& column : columns) lines.back().push_back(cell(algorithm.value(), column));
    }
  }
  return lines;
}

std::string footnote(const Json& summary) {
  std::string note = sim::Study::named(summary.at("study")).note;
  if (summary.contains("geometric_mean_ratio")) {
    note += fmt::format("\nDReMo sent {:.2f} times as many messages as Lend, on the geometric mean.",
                        summary.value("geometric_mean_ratio", 0.0));
  }
  return note + fmt::format("\nSeed {}, {}, trace {}.", plain(summary, "seed"),
                            count_of(summary.value("repeats", 1U), "run") + " of each",
                            plain(summary, "trace_hash"));
}

sim::Chart comparison(const sim::Scenario& scenario, const Json& summary, const Column& column) {
  sim::Chart chart{
      .section = "All cases", .title = column.chart, .bars = true, .logarithmic = column.logarithmic};
  for (const Json& workload : summary.at("workloads")) chart.x.push_back(workload.at("name"));
  for (const std::string& algorithm : scenario.algorithms) {
    chart.series.push_back({algorithm});
    for (const Json& workload : summary.at("workloads"))
      chart.series.back().values.push_back(workload["figures"][algorithm].value(column.figure, Json()));
  }
  return chart;
}

// From each algorithm's first run.
void add_curves(const sim::Scenario& scenario, std::size_t one, const sim::Measurements& measurements,
                std::vector<sim::Chart>& charts) {
  const std::string section = "Case: " + scenario.cases[one].name;
  for (std::size_t algorithm = 0; algorithm < scenario.algorithms.size(); ++algorithm) {
    for (const sim::Curve& curve : measurements[one][algorithm].front().curves) {
      auto chart = std::ranges::find_if(charts, [&](const sim::Chart& known) {
        return known.section == section && known.title == curve.title;
      });
      if (chart == charts.end()) {
        chart = charts.insert(chart, {.section = section,
                                      .title = curve.title,
                                      .x_title = curve.x_title,
                                      .logarithmic = curve.logarithmic});
      }
      chart->series.push_back({scenario.algorithms[algorithm], curve.y, curve.x});
    }
  }
}

Json run(const Arguments& arguments) {
  const auto scenario = sim::Scenario::read(arguments.text("SCENARIO"), arguments.all("--set"));
  const std::uint64_t seed = arguments.whole("--seed", 1, 0, ~0ULL);
  const ReportFile file(arguments.text("--report"));
  Progress progress("simulating");
  const sim::Measurements measurements =
      run_scenario(scenario, seed, [&](double share) { progress.update(share); });
  Json summary = summarise(scenario, measurements);
  summary["seed"] = seed;

  sim::Report report{.title = scenario.title, .note = footnote(summary), .table = table_of(summary)};
  for (const Column& column : columns_in(summary)) {
    if (column.chart != nullptr && scenario.cases.size() > 1)
      report.charts.push_back(comparison(scenario, summary, column));
  }
  for (std::size_t one = 0; one < scenario.cases.size(); ++one)
    add_curves(scenario, one, measurements, report.charts);
  file.write(report);
  return summary;
}

void show(const Json& summary) {
  fmt::print("{}\n\n", plain(summary, "title"));
  print_table(table_of(summary));
  fmt::print("\n{}\n", footnote(summary));
}

}  // namespace

Command sim_command() {
  return {.name = "sim",
          .help = "Run a scenario on a simulated fleet",
          .options = {{"SCENARIO", "", "A TOML file, such as scenarios/watch-suite.toml",
                       Option::Kind::kRequired},
                      seed_option(),
                      {"--set", "KEY=VALUE", "Override a setting, such as network.nodes=200; may be repeated",
                       Option::Kind::kMany},
                      report_option()},
          .run = run,
          .show = show};
}

}  // namespace hearsay::cli
