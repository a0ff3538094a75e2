#include "experiments/replay.hpp"

#include <fmt/core.h>

#include "agent/api/views.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "json/watch_json.hpp"

namespace hearsay::cli {
namespace {

constexpr std::uint64_t kMostNodes = 10'000;

std::optional<DateOrder> date_order(const Arguments& arguments) {
  const std::string order = column_key(arguments.text("--date-order"));
  if (order.empty()) return std::nullopt;
  if (order != "dmy" && order != "mdy")
    throw InputError(fmt::format("--date-order is dmy or mdy, not {}", quote(order)));
  return order == "dmy" ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
}

sim::Recording read_recording(const Arguments& arguments, const WatchSpec& spec) {
  if (arguments.has("--nodes") == arguments.has("--node-column")) {
    throw InputError("say how rows are dealt to nodes: either --nodes N or --node-column COLUMN");
  }
  const std::uint64_t nodes = arguments.whole("--nodes", 0, 1, kMostNodes);
  auto recording = sim::Recording::read(Input::open(arguments.text("FILE")), spec,
                                        {.time_column = arguments.text("--time"),
                                         .period = arguments.text("--every"),
                                         .node_column = arguments.text("--node-column"),
                                         .weight_column = arguments.text("--weight-column"),
                                         .date_order = date_order(arguments),
                                         .table = read_table_options(arguments)});
  if (recording.node_names.size() > kMostNodes) {
    throw InputError(fmt::format("that column makes {} nodes, and the limit is {}",
                                 recording.node_names.size(), kMostNodes));
  }
  for (std::uint64_t node = 1; node <= nodes; ++node)
    recording.node_names.push_back(fmt::format("node-{}", node));
  return recording;
}

Json period_view(std::int64_t start, const sim::ReplayedPeriod& period) {
  Json json{{"start", format_time(start)},
            {"state", to_string(period.state)},
            {"value", or_null(period.value)},
            {"agreeing", period.agreeing},
            {"rows", period.rows},
            {"fired", period.fired},
            {"messages", period.traffic.messages},
            {"bytes", period.traffic.bytes}};
  if (!period.reason.empty()) json["reason"] = period.reason;
  if (period.model_version > 0) json["model_version"] = period.model_version;
  for (const std::string& group : period.firing_groups) json["firing_groups"].push_back(group_name(group));
  return json;
}

Lines table_of(const Json& result) {
  Lines lines{{"START", "STATE", "VALUE", "ROWS", "AGREEING", "MESSAGES", "NOTE"}};
  for (const Json& period : result.at("periods")) {
    std::string note = plain(period, "reason") + plain(period, "firing_groups");
    if (period.value("fired", false) && period.at("state") != "firing")
      note = "fired, then refitted to version " + plain(period, "model_version");
    lines.push_back({plain(period, "start"), plain(period, "state"), plain(period, "value"),
                     plain(period, "rows"), fmt::format("{:.0f}%", 100 * period.value("agreeing", 0.0)),
                     plain(period, "messages"), note});
  }
  return lines;
}

std::string footnote(const Json& result) {
  return fmt::format(
      "{} nodes sent {} messages for this watch: {} with headers and acknowledgements. {} rows were skipped.",
      plain(result, "nodes"), plain(result, "messages"), format_bytes(result.value("bytes", 0.0)),
      plain(result, "skipped"));
}

sim::Report report_of(const Json& result, double threshold) {
  sim::Chart values{
      .section = "By period", .title = "The value at the period's end", .series = {{"threshold"}, {"value"}}};
  sim::Chart costs{
      .section = "By period", .title = "Messages", .series = {{"fired"}, {"did not fire"}}, .bars = true};
  for (const Json& period : result.at("periods")) {
    const std::string start = plain(period, "start");
    values.x.push_back(start.substr(0, start.find("T00:00:00")));
    values.series[0].values.push_back(threshold);
    values.series[1].values.push_back(period.at("value"));
    const bool fired = period.value("fired", false);
    costs.series[0].values.push_back(fired ? period.at("messages") : Json());
    costs.series[1].values.push_back(fired ? Json() : period.at("messages"));
  }
  costs.x = values.x;
  return {.title = "Replay of " + plain(result, "rule"),
          .note = footnote(result),
          .table = table_of(result),
          .charts = {values, costs}};
}

Json run(const Arguments& arguments) {
  const WatchDefinition watch = read_watch(read_watch_options(arguments));
  const Rule rule = watch.spec.compile();
  const sim::Recording recording = read_recording(arguments, watch.spec);
  const ReportFile file(arguments.text("--report"));
  Progress progress("replaying");
  const sim::Replayed replayed =
      sim::replay(recording, watch.spec, watch.model, arguments.whole("--seed", 1, 0, ~0ULL),
                  [&](double share) { progress.update(share); });

  Json result{{"rule", watch.spec.rule}, {"nodes", recording.node_names.size()}};
  if (rule.formula && replayed.first_model) result["model"] = view(*rule.formula, *replayed.first_model);
  for (std::size_t i = 0; i < recording.periods.size(); ++i)
    result["periods"].push_back(period_view(recording.periods[i].start, replayed.periods[i]));
  result["skipped"] = replayed.skipped;
  if (replayed.skipped > 0)
    warn(fmt::format("skipped {} of {} for lack of a time, a node or a value", replayed.skipped,
                     count_of(recording.rows.size, "row")));
  result.update(view(replayed.traffic));
  file.write(report_of(result, rule.statistic->settings().threshold));
  return result;
}

void show(const Json& result) {
  if (result.contains("model")) {
    fmt::print("Model, fitted on the first period:\n");
    print_coefficients(result["model"], "  ");
    fmt::print("\n");
  }
  print_table(table_of(result));
  fmt::print("\n{}\n", footnote(result));
}

}  // namespace

Command replay_command() {
  const Options own{
      file_option(),
      {"RULE", "", "As for 'watch add'; its stream name is ignored", Option::Kind::kRequired},
      {"--time", "COLUMN", "The column of dates and times", Option::Kind::kRequired},
      {"--every", "PERIOD", "month, week, day, or a length such as 1h", Option::Kind::kRequired},
      {"--nodes", "N", "Deal each period's rows round this many nodes"},
      {"--node-column", "COLUMN", "Or have one node for each value of this column"},
      {"--date-order", "ORDER", "dmy or mdy, for dates such as 01/02/2024"},
      {"--seed", "N", "Chooses the nodes' ids, and so the tree (default: 1)"},
      report_option()};
  return {.name = "replay",
          .help = "Find when a rule would have fired on a file, and at what cost, on a simulated fleet",
          .options = own + rule_options() + table_options(),
          .run = run,
          .show = show};
}

}  // namespace hearsay::cli
