#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/client.hpp"
#include "cli/output.hpp"

namespace hearsay::cli {
namespace {

std::string length(const Json& seconds) {
  constexpr std::array<std::pair<double, const char*>, 4> kUnits{
      {{365.25 * 86400, "years"}, {86400, "days"}, {3600, "hours"}, {60, "minutes"}}};
  if (!seconds.is_number()) return "for ever";
  const double value = seconds;
  for (const auto& [unit, name] : kUnits) {
    if (value >= 2 * unit) return fmt::format("{:.3g} {}", value / unit, name);
  }
  return fmt::format("{:.3g} seconds", value);
}

std::string describe_fingers(const Json& fingers) {
  const std::vector<double> intervals = fingers.at("intervals_s");
  const bool tuned = fingers.value("tuned", false);
  if (intervals.empty()) return "This fleet is too small to need fingers.";
  if (!tuned)
    return fmt::format("Fingers are checked at the default interval, {}.",
                       length(fingers.at("default_interval_s")));
  const auto [shortest, longest] = std::ranges::minmax(intervals);
  return fmt::format("This agent checks its fingers every {} to {}.", length(shortest), length(longest));
}

void show(const Json& result) {
  if (result.contains("reason")) {
    fmt::print("There is {}.\n", plain(result, "reason"));
  } else {
    const Json& intervals = result.at("intervals");
    const auto number = [](const Json& value) {
      return fmt::format("{:.2f}", value.is_number() ? value.get<double>() : HUGE_VAL);
    };
    Lines lines{{"", "ESTIMATE", "95% INTERVAL"},
                {"shape", number(result.at("shape")),
                 number(intervals["shape"][0]) + " to " + number(intervals["shape"][1])}};
    for (const std::string name : {"scale", "mean", "median"}) {
      const Json bounds = intervals.value(name + "_s", Json());
      lines.push_back({name, length(result.at(name + "_s")),
                       bounds.is_null() ? "" : length(bounds[0]) + " to " + length(bounds[1])});
    }
    print_table(lines);
    fmt::print("\nFrom {}.\n", count_of(std::llround(result.value("deaths", 0.0)), "death"));
  }
  if (const auto undecided = result.value("undecided", 0U); undecided > 0)
    fmt::print("Not counted: {} that may only be cut off.\n", count_of(undecided, "silent node"));
  fmt::print("{}\n{} answered\n", describe_fingers(result.at("fingers")),
             describe_coverage(result.at("coverage")));
}

}  // namespace

Command lifetimes_command() {
  return {
      .name = "lifetimes",
      .help = "Estimate how long the fleet's agents run before they crash or stop",
      .options = Client::options(),
      .run = [](const Arguments& arguments) { return Client(arguments).ask("/v1/lifetimes", arguments, {}); },
      .show = show};
}

}  // namespace hearsay::cli
