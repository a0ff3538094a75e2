#include "agent/api/streams.hpp"

#include <fmt/core.h>

#include "agent/api/views.hpp"
#include "json/distribution_json.hpp"

namespace hearsay::api {
namespace {

using Writer = std::function<Json(const Distribution&, double scale)>;

std::vector<std::string> warnings_for(const QuantileReport& report) {
  const wire::QuantileQuery& query = report.query;
  const wire::QuantileQuery::Answer& answer = report.answer;
  std::vector<std::string> warnings;
  if (!answer.has_column) {
    warnings.push_back(fmt::format("no node has the stream {}; 'hearsay streams' lists those there are",
                                   quote(query.stream)));
  } else if (answer.groups.empty()) {
    warnings.push_back(fmt::format("no rows {}in the last {}", query.where.empty() ? "" : "pass the filters ",
                                   format_duration(query.window)));
  } else if (!query.by.empty() && answer.groups.size() == 1 && answer.groups.contains("")) {
    warnings.push_back(
        fmt::format("no row has the label {}; a file's column needs 'send --label-column'", quote(query.by)));
  }
  if (answer.other_types > 0) {
    warnings.push_back(
        fmt::format("this name also came as another type of metric, which is left out (count {:.0f}); "
                    "choose with --where metric_type=counter, gauge or distribution",
                    answer.other_types * report.scale));
  }
  if (answer.overflow > 0) {
    warnings.push_back(fmt::format(
        "{:.0f} values lost their labels to a node's limit on series; {}", answer.overflow * report.scale,
        query.where.empty() ? "they count in the total" : "filters cannot match them"));
  }
  if (!answer.loss.empty()) warnings.push_back("values may be missing from " + answer.loss);
  return warnings;
}

Json view(const QuantileReport& report, const Writer& write) {
  const ExponentialHistogram overall = report.overall();
  if (overall.overflowed())
    throw Failure("the total weight is past 1.8e19, which is more than a sketch counts");
  Json json{{"stream", report.query.stream},
            {"column", report.query.column},
            {"window_s", seconds(report.query.window)}};
  json.update(write(overall.distribution(), report.scale));
  if (!report.query.by.empty()) {
    json["by"] = report.query.by;
    json["groups"] = Json::array();
    for (const auto& [group, sketch] : report.answer.groups) {
      json["groups"].push_back({{"group", group_name(group)}});
      json["groups"].back().update(write(sketch.distribution(), report.scale));
    }
  }
  json["overflow"] = write_weight(report.answer.overflow * report.scale);
  json["warnings"] = warnings_for(report);
  json["coverage"] = hearsay::view(report.coverage);
  return json;
}

void summarise(const Call& call, const Writer& write) {
  const http::Target& target = call.target;
  const std::string window = target.one("window");
  wire::QuantileQuery query{.stream = call.name,
                            .column = column_key(target.one("column")),
                            .window = window.empty() ? StreamDesk::kDefaultWindow : parse_duration(window),
                            .where = target.filters(),
                            .by = column_key(target.one("by"))};
  if (!target.is_via_gossip()) {
    call.node.streams().collect(
        std::move(query),
        call.reply.with<QuantileReport>([write](const auto& report) { return view(report, write); }));
    return;
  }
  if (window.empty()) query.window = {};
  call.reply(view(call.node.streams().gossiped(query), write));
}

}  // namespace

void get_quantiles(const Call& call) {
  call.target.expect_only({"q", "column", "window", "where", "by", "via"});
  summarise(call, [quantiles = read_quantiles(call.target.all("q"))](const Distribution& all, double scale) {
    return write_quantiles(all, quantiles, scale);
  });
}

void get_histogram(const Call& call) {
  call.target.expect_only({"bins", "kind", "column", "window", "where", "by", "via"});
  const Binning binning = Binning::read(call.target.one("bins"), call.target.one("kind"));
  summarise(call, [binning](const Distribution& all, double scale) {
    return write_histogram(all, binning, scale);
  });
}

void list_streams(const Call& call) {
  call.target.expect_only({"prefix"});
  call.node.streams().list(call.target.one("prefix"), [reply = call.reply](const StreamList& list) {
    Json streams = Json::array();
    for (const auto& [name, facts] : list.answer.streams) {
      streams.push_back({{"name", name},
                         {"types", facts.types.names},
                         {"columns", facts.columns.names},
                         {"labels", facts.labels.names},
                         {"nodes", facts.nodes},
                         {"series", facts.series},
                         {"overflow", facts.overflows},
                         {"idle_s", facts.idle / 1s}});
    }
    reply(Json{
        {"streams", streams}, {"more", list.answer.has_more}, {"coverage", hearsay::view(list.coverage)}});
  });
}

}  // namespace hearsay::api
