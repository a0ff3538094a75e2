#include "cli/distributions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/client.hpp"
#include "cli/output.hpp"
#include "core/time.hpp"

namespace hearsay::cli {
namespace {

constexpr double kBarCells = 40;

// Digits past the fourth are noise in a value that is known to 1%.
std::string estimate(const Json& value) {
  if (!value.is_number()) return "-";
  return fmt::format("{:.10g}", std::stod(fmt::format("{:.4g}", value.get<double>())));
}

std::string name_of(const Json& quantile) { return fmt::format("p{:.10g}", 100 * quantile.value("q", 0.0)); }

bool is_wide(const Json& quantile) {
  if (quantile.at("value").is_null()) return false;
  return quantile.at("low").is_null() || quantile.at("high").is_null() ||
         quantile.value("high", 0.0) - quantile.value("low", 0.0) >
             0.02 * std::abs(quantile.value("value", 0.0));
}

std::string bar_of(double share) {
  constexpr std::array kEighths{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const auto eighths = static_cast<std::size_t>(std::ceil(share * kBarCells * kEighths.size()));
  std::string bar;
  for (std::size_t cell = 0; cell < eighths / kEighths.size(); ++cell) bar += "█";
  return bar + kEighths.at(eighths % kEighths.size());
}

void print_footer(const Json& result) {
  std::string text = fmt::format("count {}", plain(result, "count"));
  if (result.at("count") != 0)
    text += fmt::format(", min {}, max {}", plain(result, "min"), plain(result, "max"));
  if (result.value("skipped", 0U) > 0)
    text += fmt::format(" ({} skipped)", count_of(result.value("skipped", 0U), "row"));
  if (result.contains("coverage")) {
    const Json& coverage = result.at("coverage");
    text += fmt::format(", in the last {}\n{} answered, {} with rows",
                        format_duration(scaled(1s, result.value("window_s", 0.0))),
                        describe_coverage(coverage), plain(coverage, "reporting"));
    if (const double age = coverage.value("age_s", 0.0); age >= 1) text += fmt::format(", {:.0f}s ago", age);
  }
  fmt::print("{}{}\n", result.at("count") == 0 ? "" : "\n", text);
}

void print_groups(const Json& result) {
  Lines lines{{plain(result, "by"), "COUNT", "MIN"}};
  for (const Json& quantile : result.at("quantiles")) lines.back().push_back(name_of(quantile));
  lines.back().emplace_back("MAX");
  const auto add = [&](const std::string& name, const Json& group) {
    lines.push_back({name, plain(group, "count"), plain(group, "min")});
    for (const Json& quantile : group.at("quantiles")) {
      lines.back().push_back(is_wide(quantile) ? estimate(quantile["low"]) + ".." + estimate(quantile["high"])
                                               : estimate(quantile["value"]));
    }
    lines.back().push_back(plain(group, "max"));
  };
  for (const Json& group : result.at("groups")) add(plain(group, "group"), group);
  add("(all)", result);
  print_table(lines);
}

}  // namespace

Option quantiles_option() {
  return {"Q", "", "Such as 0.5 0.99, or p50 p99 (default: p50 p90 p95 p99 p99.9)", Option::Kind::kMany};
}

Options binning_options() {
  return {{"--bins", "N", "How many bins (default: 20)"},
          {"--kind", "NAME", "equal-width (the default), or equal-probability"}};
}

Options stream_options() {
  return Options{{"--column", "COLUMN", "Which column (default: value, or the stream's only column)"},
                 {"--window", "DURATION", "How far back to look, from 10s to 1h (default: 5m)"},
                 where_option("rows"),
                 {"--by", "LABEL", "Also answer for each value of this label, such as node"},
                 via_option()} +
         Client::options();
}

Json ask_about_stream(const Arguments& arguments, std::string_view summary, Parameters own) {
  own.insert(own.end(), {"--column", "--window", "--where", "--by", "--via"});
  return Client(arguments).ask(fmt::format("{}/{}", path_of("streams", arguments.text("STREAM")), summary),
                               arguments, own);
}

void print_quantiles(const Json& result) {
  if (result.at("count") != 0 && result.contains("groups")) {
    print_groups(result);
  } else if (result.at("count") != 0) {
    Lines lines{{"QUANTILE", "VALUE", "LOW", "HIGH"}};
    for (const Json& quantile : result.at("quantiles"))
      lines.push_back(
          {name_of(quantile),
           quantile["low"] == quantile["high"] ? plain(quantile, "value") : estimate(quantile["value"]),
           plain(quantile, "low"), plain(quantile, "high")});
    print_table(lines);
  }
  print_footer(result);
}

void print_bins(const Json& histogram, bool equal_width) {
  // Bins of equal probability differ only in width, so their bars show how densely the values lie.
  const auto size_of = [equal_width](const Json& bin) {
    if (equal_width) return bin.value("count", 0.0);
    if (bin.at("low").is_null() || bin.at("high").is_null()) return 0.0;
    return 1 / (bin.value("high", 0.0) - bin.value("low", 0.0));
  };
  double largest = 0;
  for (const Json& bin : histogram.at("bins")) {
    if (std::isfinite(size_of(bin))) largest = std::max(largest, size_of(bin));
  }
  Lines lines{{"FROM", "TO", "COUNT", equal_width ? "" : "DENSITY"}};
  for (const Json& bin : histogram.at("bins")) {
    const double size = size_of(bin);
    lines.push_back({plain(bin, "low"), plain(bin, "high"), plain(bin, "count"),
                     bar_of(size == 0 ? 0 : std::min(1.0, size / largest))});
  }
  if (lines.size() > 1) print_table(lines);
}

void print_histogram(const Json& result) {
  const bool equal_width = result.at("kind") == "equal-width";
  for (const Json& group : result.value("groups", Json::array())) {
    fmt::print("{}={}\n", plain(result, "by"), plain(group, "group"));
    print_bins(group, equal_width);
    fmt::print("\n");
  }
  if (result.contains("groups")) fmt::print("(all)\n");
  print_bins(result, equal_width);
  print_footer(result);
}

}  // namespace hearsay::cli
