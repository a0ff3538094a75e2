#include <fmt/core.h>

#include "agent/api/views.hpp"
#include "cli/client.hpp"
#include "cli/output.hpp"
#include "json/watch_json.hpp"

namespace hearsay::cli {
namespace {

std::string describe_state(const Json& watch) {
  return plain(watch, "state") + (watch.contains("reason") ? ": " + plain(watch, "reason") : "");
}

std::string describe_window(const Json& definition) {
  const std::string extent = definition.contains("rows")
                                 ? fmt::format("the last {} rows on each node", plain(definition, "rows"))
                                 : "the last " + plain(definition, "window");
  return extent + (definition.contains("by") ? ", by " + plain(definition, "by") : "");
}

void show_report(const Json& watch) {
  const Json& coverage = watch.at("coverage");
  const bool skips = watch.contains("skip_reason");
  print_table({{"watch", plain(watch, "name")},
               {"rule", plain(watch, "rule")},
               {"window", describe_window(watch.at("definition"))},
               {"state", describe_state(watch)},
               {"value", plain(watch, "value")},
               {"rows", fmt::format("{} on {}", plain(watch, "rows"),
                                    count_of(coverage.value("reporting", 0U), "node"))},
               {"coverage", describe_coverage(coverage) + " answered"},
               {"skipped", skips ? fmt::format("{} rows so far; some had {}", plain(watch, "skipped"),
                                               plain(watch, "skip_reason"))
                                 : ""},
               {"worst", describe_worst(watch)}});
  if (watch.contains("groups")) {
    Lines lines{{"GROUP", "VALUE", "ROWS", "STATE"}};
    for (const Json& group : watch["groups"]) {
      lines.push_back(
          {plain(group, "group"), plain(group, "value"), plain(group, "rows"), describe_state(group)});
    }
    fmt::print("\n");
    print_table(lines);
  }
  if (const Json& model = watch.at("model"); !model.is_null()) {
    const std::string fit = model.at("r2").is_null()
                                ? ""
                                : fmt::format(", r2 {} on {} rows", plain(model, "r2"), plain(model, "rows"));
    fmt::print("\nmodel version {} ({}{})\n", plain(model, "version"), plain(model, "origin"), fit);
    print_coefficients(model, "  ");
  }
}

void show_list(const Json& result) {
  Lines lines{{"NAME", "RULE", "STATE"}};
  for (const Json& watch : result.at("watches"))
    lines.push_back({plain(watch, "name"), plain(watch, "rule"), describe_state(watch)});
  if (lines.size() == 1) {
    fmt::print("There are no watches. Add one with 'hearsay watch add NAME RULE'.\n");
    return;
  }
  print_table(lines);
  fmt::print("\n{} in reach\n", describe_coverage(result.at("coverage")));
}

void show_edit(const Json& edit) {
  fmt::print("{}: {} on {}\n", plain(edit, "name"), plain(edit, "change"),
             describe_spread(edit.at("coverage")));
}

std::function<Json(const Arguments&)> request(const char* method, const char* suffix = "") {
  return [=](const Arguments& arguments) {
    return Client(arguments).request(method, path_of("watches", arguments.text("NAME")) + suffix);
  };
}

Json add(const Arguments& arguments) {
  // Read here too, so that a mistake is reported even when no agent is running.
  const Json watch = write_watch(read_watch(read_watch_options(arguments)));
  return Client(arguments).request("PUT", path_of("watches", arguments.text("NAME")), dump(watch));
}

}  // namespace

std::vector<Command> watch_commands() {
  const Options name{{"NAME", "", "The watch's name", Option::Kind::kRequired}};
  const Options definition{
      {"RULE", "", "When to fire, such as 'r2(grid, co2 ~ demand + wind) < 0.6' or 'p99(api.latency) > 300'",
       Option::Kind::kRequired},
      {"--window", "DURATION", "Watch the rows of this span of time (default: 5m)"},
      {"--rows", "N", "Watch the last N rows on each node instead"},
      {"--expire", "DURATION",
       "With --rows, forget a node's rows once it has had none for this long (default: 15m)"},
      {"--for", "DURATION", "How long a breach is pending before it fires (default: 10s)"},
      {"--forget-after", "DURATION",
       "With --by, drop a group that has had no rows for this long, even if it fires"}};
  const Options client = Client::options();
  return {
      {"watch add", "Add a watch to the fleet, or replace one", name + definition + rule_options() + client,
       add, show_edit},
      {"watch list", "List the watches and their states, with no traffic", client,
       [](const Arguments& arguments) { return Client(arguments).get("/v1/watches"); }, show_list},
      {"watch show", "Ask the fleet for a watch's value, worst nodes and model", name + client,
       request("GET"), show_report},
      {"watch refit", "Fit a new model to the rows in the fleet's windows", name + client,
       request("POST", "/refit"), show_report},
      {"watch rm", "Remove a watch from the fleet", name + client, request("DELETE"), show_edit},
  };
}

}  // namespace hearsay::cli
