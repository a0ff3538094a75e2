#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "sim/experiments/scenario.hpp"

namespace hearsay::cli {
namespace {

struct Column {
  const char* figure;
  const char* heading;
  const char* format;
  const char* chart = nullptr;
};

constexpr std::array<Column, 16> kColumns{{
    {"messages", "MESSAGES", "{:.0f}"},
    {"confirming", "CONFIRMING", "{:.0f}"},
    {"rate", "RATE", "{:.3g}", "Messages for each node and sub-epoch"},
    {"steady_rate", "STEADY", "{:.3g}", "The same, in steady state"},
    {"acks", "ACKS", "{:.0f}"},
    {"bytes", "BYTES", "{:.3g}"},
    {"accuracy", "RIGHT %", "{:.2f}"},
    {"steady_accuracy", "STEADY %", "{:.2f}", "Verdicts that are right in steady state, %"},
    {"ticks_to_99", "TICKS TO 99%", "{:.0f}"},
    {"refits_per_epoch", "REFITS", "{:.2f}", "Refits in each epoch"},
    {"steady_value", "VALUE", "{:.3f}", "The watched value in steady state"},
    {"watch_bytes_per_s", "WATCH B/S", "{:.1f}"},
    {"all_bytes_per_s", "ALL B/S", "{:.1f}"},
    {"push_bytes_per_s", "PUSH B/S", "{:.1f}"},
    {"confirmed_after_s", "ALERT S", "{:.2f}"},
    {"confirmed_after_s_max", "AT WORST", "{:.2f}"},
}};

std::vector<Column> columns_in(const Json& summary) {
  std::vector<Column> present;
  std::ranges::copy_if(kColumns, std::back_inserter(present), [&](const Column& column) {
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
  std::string note =
      "RATE is messages for each node and sub-epoch, after the first epoch. STEADY leaves out each epoch's "
      "first fifth.";
  if (summary.contains("geometric_mean_ratio")) {
    note += fmt::format("\nDReMo sent {:.2f} times as many messages as Lend, on the geometric mean.",
                        summary.value("geometric_mean_ratio", 0.0));
  }
  return note + fmt::format("\nSeed {}, {}, trace {}.", plain(summary, "seed"),
                            count_of(summary.value("repeats", 1U), "run") + " of each",
                            plain(summary, "trace_hash"));
}

sim::Chart comparison(const sim::Scenario& scenario, const Json& summary, const Column& column) {
  sim::Chart chart{.section = "All cases",
                   .title = column.chart,
                   .bars = true,
                   .logarithmic = std::string_view(column.figure).ends_with("rate")};
  for (const Json& workload : summary.at("workloads")) chart.x.push_back(workload.at("name"));
  for (const std::string& algorithm : scenario.algorithms) {
    chart.series.push_back({algorithm});
    for (const Json& workload : summary.at("workloads"))
      chart.series.back().values.push_back(workload["figures"][algorithm].at(column.figure));
  }
  return chart;
}

// Over time, from each algorithm's first run.
void add_timelines(const sim::Scenario& scenario, std::size_t one, const sim::Measurements& measurements,
                   std::vector<sim::Chart>& charts) {
  const auto add = [&](const char* title, std::vector<sim::Point> sim::Measurement::* points,
                       const auto& figure) {
    sim::Chart chart{
        .section = "Case: " + scenario.cases[one].name, .title = title, .x_title = "seconds (1,000 ticks)"};
    for (const sim::Point& point : measurements[one].front().front().*points)
      chart.x.push_back(point.seconds);
    for (std::size_t algorithm = 0; algorithm < scenario.algorithms.size(); ++algorithm) {
      chart.series.push_back({scenario.algorithms[algorithm]});
      for (const sim::Point& point : measurements[one][algorithm].front().*points)
        chart.series.back().values.push_back(figure(point));
    }
    charts.push_back(std::move(chart));
  };
  const auto timeline = &sim::Measurement::timeline;
  const auto accuracy = [](const sim::Point& point) { return point.accuracy; };
  if (measurements[one].front().front().timeline.back().value) {
    add("The watched value", timeline, [](const sim::Point& point) { return or_null(point.value); });
  }
  add("Verdicts that are right, %", timeline, accuracy);
  add("Messages for each node and sub-epoch", timeline,
      [](const sim::Point& point) { return point.messages; });
  if (measurements[one].front().front().figures.contains("ticks_to_99")) {
    add("Right verdicts as the second epoch begins, %", &sim::Measurement::first_change, accuracy);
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
    add_timelines(scenario, one, measurements, report.charts);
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
                      {"--seed", "N", "The same seed gives the same run (default: 1)"},
                      {"--set", "KEY=VALUE", "Override a setting, such as network.nodes=200; may be repeated",
                       Option::Kind::kMany},
                      {"--report", "FILE", "Also write an HTML page of plots"}},
          .run = run,
          .show = show};
}

}  // namespace hearsay::cli
