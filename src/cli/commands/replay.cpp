#include "sim/replay.hpp"

#include <fmt/core.h>

#include <limits>

#include "agent/api/views.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "json/watch_json.hpp"
#include "table/dates.hpp"

namespace hearsay::cli {
namespace {

constexpr std::uint64_t kMostNodes = 10'000;
constexpr std::size_t kMostPeriods = 100'000;

std::optional<DateOrder> date_order(const Arguments& arguments) {
  const std::string order = column_key(arguments.text("--date-order"));
  if (order.empty()) return std::nullopt;
  if (order != "dmy" && order != "mdy")
    throw InputError(fmt::format("--date-order is dmy or mdy, not {}", quote(order)));
  return order == "dmy" ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
}

Rows read_rows(const Arguments& arguments, const WatchSpec& spec) {
  Selection selection{.labels = {arguments.text("--time")}, .weight = arguments.text("--weight-column")};
  if (arguments.has("--node-column")) selection.labels.push_back(arguments.text("--node-column"));
  std::vector<std::string> labels;
  if (!spec.by.empty()) labels.push_back(column_key(spec.by));
  for (const Source& source : spec.compile().sources) {
    for (const Term& term : source.terms) selection.numbers.push_back(term.column);
    for (const LabelFilter& filter : source.filters) labels.push_back(filter.label);
  }
  TableOptions options = read_table_options(arguments);
  options.wanted = selection.numbers;
  options.wanted.push_back(arguments.text("--time"));
  Table table(Input::open(arguments.text("FILE")), options);
  // Every node has its name as the label `node`.
  std::ranges::copy_if(labels, std::back_inserter(selection.labels),
                       [&](const std::string& label) { return label != "node" || table.has(label); });
  return table.read(selection, std::numeric_limits<std::size_t>::max());
}

struct Dealt {
  sim::Recording recording;
  std::vector<std::int64_t> starts;
};

Dealt deal(const Arguments& arguments, Rows rows) {
  const Period period(arguments.text("--every"));
  const auto times = parse_times(rows.labels.at(column_key(arguments.text("--time"))), date_order(arguments));
  const std::vector<std::string>* sites =
      arguments.has("--node-column") ? &rows.labels.at(column_key(arguments.text("--node-column"))) : nullptr;

  Dealt dealt;
  sim::Recording& recording = dealt.recording;
  const std::uint64_t nodes = arguments.whole("--nodes", 0, 1, kMostNodes);
  for (std::uint64_t node = 1; node <= nodes; ++node) recording.nodes.push_back(fmt::format("node-{}", node));
  recording.node_of_row.resize(rows.size);
  std::map<std::string, std::size_t> node_of_site;
  std::map<std::int64_t, std::vector<std::size_t>> periods;
  for (std::size_t row = 0; row < rows.size; ++row) {
    const auto& time = times[row];
    if (!time || (sites != nullptr && (*sites)[row].empty())) continue;
    std::vector<std::size_t>& members = periods[period.start_of(*time)];
    if (sites != nullptr && node_of_site.emplace((*sites)[row], node_of_site.size()).second)
      recording.nodes.push_back((*sites)[row]);
    recording.node_of_row[row] = sites != nullptr ? node_of_site.at((*sites)[row]) : members.size() % nodes;
    members.push_back(row);
  }
  if (periods.empty())
    throw InputError(fmt::format("no row has a time in the column {}", quote(arguments.text("--time"))));
  if (recording.nodes.size() > kMostNodes || periods.size() > kMostPeriods) {
    throw InputError(fmt::format("that makes {} nodes and {} periods, and the limits are {} and {}",
                                 recording.nodes.size(), periods.size(), kMostNodes, kMostPeriods));
  }
  for (auto& [start, members] : periods) {
    dealt.starts.push_back(start);
    recording.periods.push_back(std::move(members));
  }
  recording.rows = std::move(rows);
  return dealt;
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

Json run(const Arguments& arguments) {
  if (arguments.has("--nodes") == arguments.has("--node-column")) {
    throw InputError("say how rows are dealt to nodes: either --nodes N or --node-column COLUMN");
  }
  const WatchDefinition watch = read_watch(read_watch_options(arguments));
  const Dealt dealt = deal(arguments, read_rows(arguments, watch.spec));
  Progress progress("replaying");
  const sim::Replayed replayed =
      sim::replay(dealt.recording, watch.spec, watch.model, arguments.whole("--seed", 1, 0, ~0ULL),
                  [&](double share) { progress.update(share); });

  Json result{{"rule", watch.spec.rule}, {"nodes", dealt.recording.nodes.size()}};
  if (const auto formula = watch.spec.compile().formula; formula && replayed.first_model) {
    result["model"] = view(*formula, *replayed.first_model);
  }
  for (std::size_t i = 0; i < dealt.starts.size(); ++i)
    result["periods"].push_back(period_view(dealt.starts[i], replayed.periods[i]));
  result["skipped"] = replayed.skipped;
  result.update(view(replayed.traffic));
  return result;
}

void show(const Json& result) {
  if (result.contains("model")) {
    fmt::print("Model, fitted on the first period:\n");
    print_coefficients(result["model"], "  ");
    fmt::print("\n");
  }
  Lines lines{{"START", "STATE", "VALUE", "ROWS", "AGREEING", "MESSAGES", "NOTE"}};
  for (const Json& period : result.at("periods")) {
    std::string note = plain(period, "reason") + plain(period, "firing_groups");
    if (period.value("fired", false) && period.at("state") != "firing")
      note = "fired, then refitted to version " + plain(period, "model_version");
    lines.push_back({plain(period, "start"), plain(period, "state"), plain(period, "value"),
                     plain(period, "rows"), fmt::format("{:.0f}%", 100 * period.value("agreeing", 0.0)),
                     plain(period, "messages"), note});
  }
  print_table(lines);
  fmt::print(
      "\n{} nodes sent {} messages for this watch: {} with headers and acknowledgements. {} rows were "
      "skipped.\n",
      plain(result, "nodes"), plain(result, "messages"), format_bytes(result.value("bytes", 0.0)),
      plain(result, "skipped"));
}

}  // namespace

Command replay_command() {
  const Options own{
      {"FILE", "", "CSV or JSON Lines, gzip or not, or - for standard input", Option::Kind::kRequired},
      {"RULE", "", "As for 'watch add'; its stream name is ignored", Option::Kind::kRequired},
      {"--time", "COLUMN", "The column of dates and times", Option::Kind::kRequired},
      {"--every", "PERIOD", "month, week, day, or a length such as 1h", Option::Kind::kRequired},
      {"--nodes", "N", "Deal each period's rows round this many nodes"},
      {"--node-column", "COLUMN", "Or have one node for each value of this column"},
      {"--date-order", "ORDER", "dmy or mdy, for dates such as 01/02/2024"},
      {"--seed", "N", "Chooses the nodes' ids, and so the tree (default: 1)"}};
  return {.name = "replay",
          .help = "Find when a rule would have fired on a file, and at what cost, on a simulated fleet",
          .options = own + rule_options() + table_options(),
          .run = run,
          .show = show};
}

}  // namespace hearsay::cli
