#include "cli/command.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace hearsay::cli {

std::vector<Command> all_commands() {
  std::vector<Command> commands{
      demo_command(),   keygen_command(), agent_command(),   check_config_command(), members_command(),
      status_command(), send_command(),   streams_command(), quantile_command(),     histogram_command()};
  std::ranges::move(watch_commands(), std::back_inserter(commands));
  commands.push_back(watch_apply_command());
  std::ranges::move(key_commands(), std::back_inserter(commands));
  commands.insert(commands.end(),
                  {rtt_command(), nearest_command(), sites_command(), place_command(), lifetimes_command(),
                   events_command(), lookup_command(), leave_command(), retire_command(),
                   fit_regression_command(), fit_quantiles_command(), fit_clusters_command(),
                   fit_coordinates_command(), fit_weibull_command(), replay_command(), sim_command()});
  std::ranges::move(reference_commands(), std::back_inserter(commands));
  return commands;
}

Options operator+(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<std::string> Arguments::all(const std::string& name) const {
  const auto found = values.find(name);
  return found == values.end() ? std::vector<std::string>() : found->second;
}

std::string Arguments::text(const std::string& name, const std::string& fallback) const {
  return has(name) ? all(name).back() : fallback;
}

std::uint64_t Arguments::whole(const std::string& name, std::uint64_t fallback, std::uint64_t low,
                               std::uint64_t high) const {
  return has(name) ? parse_whole(text(name), name, low, high) : fallback;
}

std::size_t Arguments::choice(const std::string& name, const std::vector<std::string>& names) const {
  return has(name) ? parse_choice(text(name), name, names) : 0;
}

Option where_option(std::string_view things) {
  return {"--where", "KEY=VALUE",
          fmt::format("Only {} with this label, or with KEY!=VALUE without it; may be repeated", things),
          Option::Kind::kMany};
}

Option via_option() {
  return {"--via", "NAME", "collect (the default) asks every node now; gossip reads its last epoch here"};
}

Option within_option() {
  return {"--within", "DURATION",
          "Nodes this near are one site (default: 6% of the fleet's width, and at least 5ms)"};
}

Option seed_option() { return {"--seed", "N", "The same seed gives the same run (default: 1)"}; }
Option report_option() { return {"--report", "FILE", "Also write an HTML page of plots"}; }

Option file_option() {
  return {"FILE", "", "CSV or JSON Lines, gzip or not, or - for standard input", Option::Kind::kRequired};
}

Options table_options() {
  return Options{{"--weight-column", "COLUMN", "Weigh each row by this column"}} + format_options();
}

Options format_options() {
  return {{"--separator", "CHAR",
           "What separates cells, if it is not found from the file: one character, or 'tab'"},
          {"--decimal-comma", "", "Numbers are written 1.250,5", Option::Kind::kSwitch},
          {"--decimal-point", "", "Numbers are written 1,250.5", Option::Kind::kSwitch},
          {"--encoding", "NAME", "The file's encoding, such as windows-1252 or utf-16 (default: utf-8)"}};
}

TableOptions read_table_options(const Arguments& arguments) {
  return {.separator = parse_separator(arguments.text("--separator")),
          .decimal = decimal_mark(arguments.has("--decimal-comma"), arguments.has("--decimal-point")),
          .encoding = arguments.text("--encoding")};
}

Options rule_options() {
  return {{"--by", "LABEL", "Give one verdict for each value of this label"},
          {"--model", "FILE", "Start from these coefficients, as 'fit regression --json' prints them"},
          {"--refit", "", "Refit the model after each alert", Option::Kind::kSwitch},
          {"--refit-after", "DURATION", "How long after the alert (default: 5s)"},
          {"--algorithm", "NAME", "lend (the default), or dremo, which is there to compare with"},
          {"--tangents", "N", "For dremo: how many tangents (default: 6)"},
          {"--placement", "NAME", "For dremo: even (the default), or lemma"}};
}

Json read_watch_options(const Arguments& arguments) {
  Json watch{{"rule", arguments.text("RULE")}};
  for (const std::string key : {"window", "rows", "expire", "for", "by", "forget-after", "refit-after",
                                "algorithm", "tangents", "placement"}) {
    if (arguments.has("--" + key)) watch[column_key(key)] = arguments.text("--" + key);
  }
  if (arguments.has("--refit")) watch["refit"] = true;
  if (const std::string path = arguments.text("--model"); !path.empty()) {
    watch["model"] = parse_json(read_whole_file(path, "the model file"), printable(path));
  }
  return watch;
}

}  // namespace hearsay::cli
