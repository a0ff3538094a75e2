#include <fmt/core.h>

#include <ranges>

#include "cli/output.hpp"
#include "cli/row_reader.hpp"
#include "core/random.hpp"
#include "hearsay/clusters.hpp"

namespace hearsay::cli {
namespace {

enum class Method : std::uint8_t { kTwoStage, kAgglomerative, kBalanced, kKmeans };

struct Request {
  explicit Request(const Arguments& arguments)
      : method(static_cast<Method>(
            arguments.choice("--method", {"two-stage", "agglomerative", "balanced", "kmeans"}))),
        k(arguments.whole("-k", 0, 1, 100'000)),
        seed(arguments.whole("--seed", 1, 0, ~0ULL)) {
    if (arguments.has("--theta")) {
      theta = parse_number(arguments.text("--theta")).value_or(0);
      if (*theta <= 0)
        throw InputError(
            fmt::format("--theta is a distance above 0, not {}", quote(arguments.text("--theta"))));
    }
    if (k == 0 && !theta)
      throw InputError("give the number of clusters with -k, or the distance that parts them with --theta");
    if (theta && (method >= Method::kBalanced || (k > 0 && method == Method::kAgglomerative)))
      throw InputError("--theta goes alone with two-stage or agglomerative, or beside -k with two-stage");
  }

  Method method;
  std::size_t k;
  std::uint64_t seed;
  std::optional<double> theta;
};

Clusters cluster(const Points& points, const Request& request) {
  if (request.k == 0) return agglomerate(points, points.size(), *request.theta);
  if (request.method == Method::kAgglomerative) return agglomerate(points, request.k);
  if (request.method == Method::kKmeans) return kmeans(points, request.k, request.seed);
  const double across = diameter(points);
  if (request.method == Method::kBalanced) return agglomerate_balanced(points, request.k, across);
  return two_stage(
      points,
      {.k = request.k, .theta = request.theta.value_or(TwoStage::kThetaShare * across), .diameter = across});
}

Lines table_of(const Json& result) {
  Lines lines{{"CLUSTER", "WEIGHT", "ROWS"}};
  for (const Json& column : result.at("columns")) lines.back().push_back(plain(column));
  for (const Json& one : result.at("clusters")) {
    lines.push_back(
        {std::to_string(lines.size()), fmt::format("{:.4f}", one.value("weight", 0.0)), plain(one, "rows")});
    for (const Json& length : one.at("center")) lines.back().push_back(plain(length));
  }
  return lines;
}

sim::Chart scatter(const Points& points, const Clusters& clusters, const std::vector<std::string>& columns) {
  constexpr double kShown = 5000;
  constexpr std::size_t kColoured = 60;
  const bool is_flat = points.dimensions == 1;
  sim::Chart chart{
      .section = "Clusters", .title = is_flat ? "cluster" : columns[1], .x_title = columns[0], .large = true};
  const std::size_t coloured = std::min(kColoured, clusters.centres.size());
  chart.series.push_back({.name = "centres", .x = Json::array(), .dots = true, .marked = true});
  for (std::size_t i = 0; i <= coloured; ++i)
    chart.series.push_back(
        {.name = i < coloured ? std::to_string(i + 1) : "the rest", .x = Json::array(), .dots = true});
  const auto plot = [&](std::size_t series, std::span<const double> point, std::size_t label) {
    chart.series[series].x.push_back(point[0]);
    chart.series[series].values.push_back(is_flat ? static_cast<double>(std::min(label, coloured) + 1)
                                                  : point[1]);
  };
  for (std::size_t i = 0; i < coloured; ++i) plot(0, clusters.centres[i], i);
  Random random(1);
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (random.chance(kShown / static_cast<double>(points.size())))
      plot(1 + std::min<std::size_t>(clusters.labels[i], coloured), points[i], clusters.labels[i]);
  }
  std::erase_if(chart.series, [](const sim::Chart::Series& series) { return series.values.empty(); });
  return chart;
}

Json run(const Arguments& arguments) {
  const Request request(arguments);
  const ReportFile file(arguments.text("--report"));
  std::vector<std::string> columns;
  RowNeeds needs{.least_rows = std::max<std::size_t>(1, request.k)};
  const std::string listed = arguments.text("--columns");
  for (const auto name : listed | std::views::split(','))
    needs.terms.push_back({.column = columns.emplace_back(trim({name.begin(), name.end()}))});
  if (columns.empty()) throw InputError("name the columns to cluster by, as in --columns x,y");
  Points points{columns.size()};
  const RowsRead read =
      read_rows(arguments, needs, [&](std::span<const double> values, std::span<const double> weights) {
        points.coordinates.insert(points.coordinates.end(), values.begin(), values.end());
        points.weights.insert(points.weights.end(), weights.begin(), weights.end());
      });

  const Clusters clusters = cluster(points, request);
  std::vector<std::uint64_t> rows(clusters.centres.size() + 1);
  for (const std::uint32_t label : clusters.labels)
    ++rows[std::min<std::size_t>(label, clusters.centres.size())];
  Json result{{"columns", columns},
              {"clusters", Json::array()},
              {"rows", read.used},
              {"skipped", read.skipped},
              {"left_out", rows.back()}};
  const double total = clusters.centres.total_weight();
  for (std::size_t i = 0; i < clusters.centres.size(); ++i) {
    const auto centre = clusters.centres[i];
    result["clusters"].push_back({{"center", std::vector(centre.begin(), centre.end())},
                                  {"weight", clusters.centres.weights[i] / total},
                                  {"rows", rows[i]}});
  }
  if (rows.back() > 0) {
    warn(fmt::format("there are more than {}; these are the largest, and leave out {}",
                     count_of(request.k, "cluster"), count_of(rows.back(), "row")));
  }
  if (clusters.centres.size() < request.k)
    warn(fmt::format("the rows make only {}", count_of(clusters.centres.size(), "cluster")));
  if (arguments.has("--report"))
    file.write({.title = "Clusters in " + read.file,
                .note = points.dimensions > 2 ? "The plot shows the first two columns." : "",
                .table = table_of(result),
                .charts = {scatter(points, clusters, columns)}});
  return result;
}

}  // namespace

Command fit_clusters_command() {
  const Options own{file_option(),
                    {"--columns", "A,B", "The columns to cluster by, in like units", Option::Kind::kRequired},
                    {"-k", "K", "How many clusters"},
                    {"--theta", "DISTANCE",
                     "Merge clusters nearer than this; beside -k, the default is a fifth of the diameter"},
                    {"--method", "NAME", "two-stage (the default), agglomerative, balanced or kmeans"},
                    seed_option(),
                    report_option()};
  return {.name = "fit clusters",
          .help = "Find clusters among a file's rows",
          .options = own + table_options(),
          .run = run,
          .show = [](const Json& result) { print_table(table_of(result)); }};
}

}  // namespace hearsay::cli
