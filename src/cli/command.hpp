#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/text.hpp"
#include "hearsay/error.hpp"
#include "json/json.hpp"
#include "table/table.hpp"

namespace hearsay::cli {

/// An argument or a flag. Values stay text until a command reads them, so every number is parsed our strict
/// way.
struct Option {
  enum class Kind : std::uint8_t { kOne, kRequired, kMany, kSwitch };

  std::string name;  ///< "--flag", or "NAME" for an argument.
  std::string placeholder;
  std::string help;
  Kind kind = Kind::kOne;
};

using Options = std::vector<Option>;
Options operator+(Options first, const Options& second);

class Arguments {
 public:
  [[nodiscard]] bool has(const std::string& name) const { return !all(name).empty(); }
  [[nodiscard]] std::vector<std::string> all(const std::string& name) const;
  [[nodiscard]] std::string text(const std::string& name, const std::string& fallback = "") const;
  [[nodiscard]] std::uint64_t whole(const std::string& name, std::uint64_t fallback, std::uint64_t low,
                                    std::uint64_t high) const;
  /// Which of the names was given; the first by default.
  [[nodiscard]] std::size_t choice(const std::string& name, const std::vector<std::string>& names) const;

  std::map<std::string, std::vector<std::string>> values;
};

/// A command makes one JSON document. With --json that is printed, and otherwise `show` words it for people.
struct Command {
  std::string name;  ///< Such as "watch add".
  std::string help;
  Options options;
  std::function<Json(const Arguments&)> run;  ///< Null when it has printed all that it has to say.
  std::function<void(const Json&)> show;
};

/// Options that go to the agent as they are, each as the parameter of its own name in lower case.
using Parameters = std::vector<std::string>;

Option where_option(std::string_view things);
Option via_option();
Option within_option();
Option seed_option();
Option report_option();

/// For every command that reads a table.
Option file_option();
Options format_options();
/// Those, and a column of weights.
Options table_options();
TableOptions read_table_options(const Arguments& arguments);

/// For every command that defines a watch: all but its window.
Options rule_options();
/// The JSON that `read_watch` takes.
Json read_watch_options(const Arguments& arguments);

// In commands/, one file for each.
Command agent_command();
Command check_config_command();
Command demo_command();
Command events_command();
Command fit_clusters_command();
Command fit_coordinates_command();
Command fit_quantiles_command();
Command fit_regression_command();
Command fit_weibull_command();
Command histogram_command();
Command keygen_command();
Command leave_command();
Command lifetimes_command();
Command lookup_command();
Command members_command();
Command nearest_command();
Command place_command();
Command quantile_command();
Command replay_command();
Command retire_command();
Command rtt_command();
Command send_command();
Command sim_command();
Command sites_command();
Command status_command();
Command streams_command();
Command watch_apply_command();
std::vector<Command> key_commands();
std::vector<Command> reference_commands();
std::vector<Command> watch_commands();

std::vector<Command> all_commands();

}  // namespace hearsay::cli
