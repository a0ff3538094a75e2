#include <fmt/core.h>

#include <algorithm>

#include "cli/client.hpp"
#include "cli/output.hpp"
#include "json/fields.hpp"
#include "json/toml_file.hpp"
#include "json/watch_json.hpp"

namespace hearsay::cli {
namespace {

using Watches = std::map<std::string, WatchDefinition>;

// Either [watch.NAME], or [[watch]] with a `name`.
Watches read_watches(const Json& file) {
  Fields fields(file, "the file");
  const Json* listed = fields.has("watches") ? fields.take("watches") : fields.take("watch");
  fields.expect_no_more();
  if (listed == nullptr || !listed->is_structured())
    throw InputError("it has no [watch.NAME] tables; to remove every watch, give it an empty [watch]");
  Watches watches;
  for (const auto& item : listed->items()) {
    Json watch = item.value();
    if (!watch.is_object() || (listed->is_array() && !watch.value("name", Json()).is_string()))
      throw InputError("write each watch as a table, [watch.NAME], with its rule under it");
    const std::string name = listed->is_array() ? watch.value("name", "") : item.key();
    if (listed->is_array()) watch.erase("name");
    check_name(name, "a watch's name");
    try {
      if (!watches.emplace(name, read_watch(watch)).second) throw InputError("it is there twice");
    } catch (const InputError& error) {
      throw InputError(fmt::format("the watch {}: {}", quote(name), error.what()));
    }
  }
  if (watches.size() > limits::kWatches)
    throw InputError(fmt::format("a fleet holds at most {} watches", limits::kWatches));
  return watches;
}

Watches load(const std::string& path) {
  const Json file = read_toml(path, "the file of watches");
  try {
    return read_watches(file);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", printable(path), error.what()));
  }
}

// With automatic refit, a model in the file is only where the watch starts.
bool is_in_force(const Client& client, const Json& running, const WatchDefinition& wanted) {
  if (running.at("definition") != write_watch(wanted.spec)) return false;
  if (!wanted.model || wanted.spec.refit) return true;
  const Json model = client.get(path_of("watches", running.at("name"))).at("model");
  return !model.is_null() && model.at("coefficients") == write_watch(wanted).at("model").at("coefficients");
}

Json run(const Arguments& arguments) {
  const Watches wanted = load(arguments.text("FILE"));
  const Client client(arguments);
  const Json fleet = client.get("/v1/watches");
  Json coverage = fleet.at("coverage");
  if (coverage.value("nodes", 0U) * 2 <= coverage.value("expected", 0U))
    throw Failure(fmt::format("only {} are in reach, so this agent may not know every watch",
                              describe_coverage(coverage)));

  std::map<std::string, std::string> changes;
  for (const auto& [name, definition] : wanted) changes[name] = "added";
  for (const Json& running : fleet.at("watches")) {
    const auto found = wanted.find(running.at("name"));
    changes[running.at("name")] =
        found == wanted.end() ? "removed"
                              : (is_in_force(client, running, found->second) ? "unchanged" : "replaced");
  }
  Json result{{"dry_run", arguments.has("--dry-run")}, {"changes", Json::array()}};
  // Removals go first, to leave room under the limit.
  for (const bool removing : {true, false}) {
    for (const auto& [name, change] : changes) {
      if ((change == "removed") != removing) continue;
      result["changes"].push_back({{"name", name}, {"change", change}});
      if (change == "unchanged" || arguments.has("--dry-run")) continue;
      const std::string body = removing ? "" : dump(write_watch(wanted.at(name)));
      coverage = client.request(removing ? "DELETE" : "PUT", path_of("watches", name), body).at("coverage");
    }
  }
  result["coverage"] = coverage;
  return result;
}

void show(const Json& result) {
  const bool is_dry = result.value("dry_run", false);
  Lines lines{{"NAME", is_dry ? "WOULD BE" : "CHANGE"}};
  for (const Json& change : result.at("changes"))
    lines.push_back({plain(change, "name"), plain(change, "change")});
  print_table(lines);
  fmt::print("\n{}{} in reach\n", is_dry ? "Nothing was changed. " : "",
             describe_coverage(result.at("coverage")));
}

}  // namespace

Command watch_apply_command() {
  return {
      .name = "watch apply",
      .help = "Add, replace and remove watches until the fleet has those of a file",
      .options = Options{{"FILE", "", "TOML, with a table [watch.NAME] for each", Option::Kind::kRequired},
                         {"--dry-run", "", "Only say what would change", Option::Kind::kSwitch}} +
                 Client::options(),
      .run = run,
      .show = show};
}

}  // namespace hearsay::cli
