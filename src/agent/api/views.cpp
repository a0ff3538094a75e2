#include "agent/api/views.hpp"

#include <absl/time/clock.h>
#include <fmt/core.h>

#include <cmath>
#include <ranges>
#include <set>

#include "json/watch_json.hpp"

namespace hearsay {
namespace {

double in_seconds(Duration duration) { return std::round(seconds(duration) * 1000) / 1000; }

Json status_fields(const Status& status) {
  Json json{{"state", to_string(status.state)}};
  if (!status.reason.empty()) json["reason"] = status.reason;
  return json;
}

Json summary_fields(const WatchSummary& watch) {
  Json json{{"name", watch.name}, {"rule", watch.spec.rule}};
  json.update(status_fields(watch.status));
  json["definition"] = write_watch(watch.spec);
  return json;
}

Json reading_fields(const GroupReport& group) {
  Json worst = Json::array();
  std::set<NodeId> listed;
  for (const wire::NodeValue& node : group.reading.worst) {
    if (listed.insert(node.id).second) worst.push_back({{"node", node.name}, {"value", or_null(node.value)}});
  }
  return {{"value", or_null(group.judgement.value)},
          {"verdict", to_string(group.judgement.verdict)},
          {"rows", group.reading.tally.rows},
          {"worst", worst}};
}

Json traffic_view(const Traffic& traffic) {
  Json sent = Json::object();
  for (std::size_t i = 0; i < traffic.sent.size(); ++i) {
    sent[std::string(to_string(static_cast<wire::Purpose>(i)))] = view(traffic.sent.at(i));
  }
  Json rejected = Json::object();
  for (std::size_t i = 0; i < traffic.rejected.size(); ++i) {
    rejected[std::string(to_string(static_cast<wire::Rejection>(i)))] = traffic.rejected.at(i);
  }
  return {{"sent", sent},
          {"sent_bytes", traffic.total().bytes},
          {"received_bytes", traffic.received_bytes},
          {"rejected", rejected}};
}

void add_tallies(Json& status, const std::string& protocol, const ingest::Tallies& tallies) {
  status["accepted"][protocol] = tallies.accepted;
  for (const auto& [reason, count] : tallies.rejected)
    status["rejected"][protocol + "_" + std::string(reason)] = count;
}

}  // namespace

std::string group_name(const std::string& group) {
  if (group == kOverflowGroup) return "(over the limit)";
  return group.empty() ? "(none)" : group;
}

std::string describe_worst(const Json& reading) {
  std::vector<std::string> nodes;
  for (const Json& node : reading.value("worst", Json::array())) {
    const Json& value = node.at("value");
    nodes.push_back(printable(node.value("node", "")) +
                    (value.is_number() ? fmt::format(" ({:.6g})", value.get<double>()) : ""));
  }
  return join(nodes);
}

Json view(const Coverage& coverage) {
  return {{"nodes", coverage.nodes},
          {"reporting", coverage.reporting},
          {"expected", coverage.expected},
          {"age_s", in_seconds(coverage.age)}};
}

Json view(const Usage& usage) {
  return {{"messages", usage.messages},
          {"datagrams", usage.datagrams},
          {"acks", usage.acks},
          {"bytes", usage.bytes}};
}

Json view(const wire::Member& member) {
  constexpr std::array kStatuses{"left", "failed", "alive"};
  return {{"name", member.name},
          {"address", to_string(member.address)},
          {"status", kStatuses.at(static_cast<std::size_t>(member.status))},
          {"labels", member.labels}};
}

Json view(const MemberList& list) {
  Json members = Json::array();
  for (const auto& [id, member] : list.members) {
    members.push_back(view(member));
    members.back()["id"] = to_string(id);
  }
  return {{"members", members}, {"coverage", view(list.coverage)}};
}

Json view(const std::string& key, const Owner& owner, const Coverage& coverage) {
  return {{"key", key},
          {"node", owner.name},
          {"id", to_string(owner.contact.id)},
          {"address", to_string(owner.contact.address)},
          {"hops", owner.hops},
          {"coverage", view(coverage)}};
}

Json view(const std::vector<WatchSummary>& watches, const Coverage& coverage) {
  Json list = Json::array();
  for (const WatchSummary& watch : watches) list.push_back(summary_fields(watch));
  return {{"watches", list}, {"coverage", view(coverage)}};
}

Json view(const Formula& formula, const Model& model) {
  Json json{{"version", model.version}, {"origin", to_string(model.origin)}};
  json.update(write_coefficients(formula, model.linear, model.dropped));
  json.update({{"r2", or_null(model.r2)}, {"rows", model.rows}});
  return json;
}

Json view(const WatchReport& report) {
  Json json = summary_fields(report.summary);
  json.update(reading_fields(report.overall));
  json["skipped"] = report.skipped;
  if (!report.skip_reason.empty()) json["skip_reason"] = report.skip_reason;
  for (const GroupReport& group : report.groups) {
    Json entry{{"group", group_name(group.group)}};
    entry.update(status_fields(group.status));
    entry.update(reading_fields(group));
    json["groups"].push_back(entry);
  }
  json["model"] = nullptr;
  for (const Model& model : std::views::reverse(report.models)) {
    const Json entry = view(report.rule.formula.value_or(Formula()), model);
    json["model"].is_null() ? void(json["model"] = entry) : json["earlier_models"].push_back(entry);
  }
  json["coverage"] = view(report.coverage);
  return json;
}

Json view(const std::string& name, const Edited& edit) {
  constexpr std::array kChanges{"added", "replaced", "unchanged", "removed"};
  return {{"name", name},
          {"change", kChanges.at(static_cast<std::size_t>(edit.change))},
          {"coverage", view(edit.coverage)}};
}

Json status_view(const Node& node, api::Host& host) {
  const AgentConfig& config = host.config();
  const Fleet& fleet = node.fleet();
  const Overlay& overlay = fleet.overlay;
  const auto name_of = [&](NodeId id) { return overlay.peers.card(id).name; };
  Json neighbours = Json::array();
  for (const NodeId id : overlay.ring.table().neighbours()) neighbours.push_back(name_of(id));
  Json children = Json::array();
  for (const auto& [id, child] : overlay.tree.children()) children.push_back(name_of(id));

  const Peer& self = overlay.peers.self();
  Json json{{"name", self.name},
            {"id", to_string(self.contact.id)},
            {"incarnation", overlay.link.incarnation()},
            {"address", to_string(self.contact.address)},
            {"labels", self.labels},
            {"version", config.version},
            {"time", format_time(absl::Now())},
            {"profile", config.profile},
            {"encrypted", config.node.key.has_value()},
            {"uptime_s", in_seconds(fleet.env.uptime())},
            {"joined", overlay.seeds.joined()},
            {"parent", overlay.tree.is_root() ? Json() : Json(name_of(overlay.tree.parent()))},
            {"children", children},
            {"neighbours", neighbours},
            {"coverage", view(fleet.census.coverage())}};
  const Traffic& traffic = overlay.link.traffic();
  json.update(traffic_view(traffic));
  json["monthly_bytes"] = std::llround(static_cast<double>(traffic.total().bytes + traffic.received_bytes) *
                                       seconds(Traffic::kMonth) / std::max(1.0, seconds(fleet.env.uptime())));
  for (const auto& [name, running] : node.watches().running()) {
    const Feed& feed = running.watch.feed();
    if (feed.skipped() > 0)
      json["skipped_rows"][name] = {{"rows", feed.skipped()}, {"reason", feed.skip_reason()}};
  }
  const wire::Location location = fleet.surveyor.location();
  const Coordinate coordinate = location.coordinate();
  if (!self.contact.address.is_inbox())
    json["coordinate"] = {{"position", coordinate.position},
                          {"shortcut", coordinate.shortcut},
                          {"height", coordinate.height},
                          {"error", coordinate.error},
                          {"samples", location.samples}};
  json["series"] = {
      {"held", node.store().size()}, {"limit", node.store().most_series()}, {"bytes", node.store().bytes()}};
  json["alerts"] = host.alerting();
  add_tallies(json, "otlp", host.otlp().tallies());
  if (const auto statsd = host.statsd()) {
    json["statsd"] = to_string(statsd->first);
    add_tallies(json, "statsd", statsd->second);
  }
  if (!host.storage_error().empty()) json["storage_error"] = host.storage_error();
  return json;
}

}  // namespace hearsay
