#include "agent/api/prometheus.hpp"

#include <fmt/core.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <set>

#include "agent/api/cache.hpp"
#include "agent/api/views.hpp"

namespace hearsay::api {
namespace {

class Page {
 public:
  /// A name that ends in "_total" is a counter. A value that is no number is left out, as is a repeat.
  void add(const std::string& name, const char* help, const Labels& labels, const Json& value) {
    if ((!value.is_number() && !value.is_boolean()) || !seen_.emplace(name, labels).second) return;
    const bool counts = name.ends_with("_total");
    prometheus::MetricFamily& family = families_[name];
    family.name = "hearsay_" + name;
    family.help = help;
    family.type = counts ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    prometheus::ClientMetric& metric = family.metric.emplace_back();
    for (const auto& [label, text] : labels) metric.label.push_back({label, text});
    (counts ? metric.counter.value : metric.gauge.value) =
        value.is_boolean() ? (value == true ? 1 : 0) : value.get<double>();
  }

  void add_states(const std::string& name, const char* help, Labels labels, const Json& watch) {
    for (const char* state : {"ok", "pending", "firing", "unknown"}) {
      labels["state"] = state;
      add(name, help, labels, watch.at("state") == state);
    }
  }

  [[nodiscard]] http::Response response() const {
    std::vector<prometheus::MetricFamily> all;
    all.reserve(families_.size());
    for (const auto& [name, family] : families_) all.push_back(family);
    return {.body = prometheus::TextSerializer().Serialize(all),
            .content_type = "text/plain; version=0.0.4; charset=utf-8"};
  }

 private:
  std::map<std::string, prometheus::MetricFamily> families_;
  std::set<std::pair<std::string, Labels>> seen_;
};

void add_counts(Page& page, const std::string& name, const char* help, const char* label,
                const Json& counts) {
  for (const auto& count : counts.items()) page.add(name, help, {{label, count.key()}}, count.value());
}

void add_alerting(Page& page, const Json& alerts) {
  page.add("alerts_firing", "Alerts that this agent is sending.", {}, alerts.at("firing").size());
  std::size_t place = 0;
  for (const Json& target : alerts.at("targets")) {
    const Labels labels{
        {"kind", target.at("kind")}, {"server", target.at("server")}, {"target", std::to_string(++place)}};
    page.add("alert_deliveries_total", "Requests that a target took.", labels, target.at("delivered"));
    page.add("alert_failures_total", "Requests that a target did not take.", labels, target.at("failed"));
    page.add("alert_drops_total", "Events lost from a full queue.", labels, target.value("dropped", 0));
    page.add("alerts_waiting", "Events that a target has yet to take.", labels, target.at("waiting"));
  }
}

void add_reading(Page& page, const std::string& prefix, const Labels& labels, const Json& reading) {
  page.add_states(prefix + "_state", "1 for the announced state.", labels, reading);
  page.add(prefix + "_value", "The rule's statistic over the nodes in reach.", labels, reading.at("value"));
  page.add(prefix + "_rows", "Rows in the window.", labels, reading.at("rows"));
}

void add_watch(Page& page, const Json& watch) {
  const Labels labels{{"watch", watch.at("name")}};
  add_reading(page, "fleet_watch", labels, watch);
  page.add("fleet_watch_nodes", "Nodes that answered for the watch.", labels,
           watch.at("coverage").at("nodes"));
  page.add("fleet_watch_reporting_nodes", "Those of them that had rows.", labels,
           watch.at("coverage").at("reporting"));
  if (const Json& model = watch.at("model"); !model.is_null())
    page.add("fleet_watch_model_version", "The version of the model in use.", labels, model.at("version"));
  for (const Json& group : watch.value("groups", Json::array()))
    add_reading(page, "fleet_group", {{"watch", watch.at("name")}, {"group", group.at("group")}}, group);
}

void add_stream(Page& page, const Json& stream) {
  Labels labels{{"stream", stream.at("stream")}, {"column", stream.at("column")}};
  page.add("fleet_stream_weight", "The total weight of the last five minutes' rows.", labels,
           stream.at("count"));
  page.add("fleet_stream_nodes", "Nodes that answered for the stream.", labels,
           stream.at("coverage").at("nodes"));
  for (const Json& quantile : stream.at("quantiles")) {
    labels["percentile"] = fmt::format("{:g}", 100 * quantile.value("q", 0.0));
    page.add("fleet_stream_value", "A percentile of the last five minutes, to within 1%.", labels,
             quantile.at("value"));
  }
}

void add_lifetimes(Page& page, const Json& lifetimes) {
  page.add("fleet_lifetime_shape", "The Weibull shape of agents' lifetimes.", {}, lifetimes.at("shape"));
  page.add("fleet_lifetime_mean_seconds", "Their mean.", {}, lifetimes.at("mean_s"));
}

// One scrape, which replies when the last of its answers has come.
class Scrape : public std::enable_shared_from_this<Scrape> {
 public:
  Scrape(Host& host, Reply reply) : host_(host), reply_(std::move(reply)) {}

  void ask(const std::string& target, std::function<void(Page&, const Json&)> use) {
    ++awaited_;
    host_.cache().get(target, host_.config().node.profile.table_check,
                      [self = shared_from_this(), use = std::move(use)](const Json& answer) {
                        answer.is_null() ? void(++self->errors_) : use(self->page, answer);
                        if (--self->awaited_ == 0) self->finish();
                      });
  }

  void ask_stream(const std::string& stream, const std::string& column) {
    ask(fmt::format("/v1/streams/{}/quantiles?column={}", http::escape(stream), http::escape(column)),
        add_stream);
  }

  // Each column costs a collect, so only so many come unasked.
  void ask_listed(const Json& list) {
    std::size_t columns = 0;
    for (const Json& stream : list.at("streams")) {
      for (const Json& column : stream.at("columns")) {
        if (++columns <= limits::kScrapedColumns) ask_stream(stream.at("name"), column);
      }
    }
    page.add("fleet_columns_left_out", "Columns past the limit of a scrape; choose with ?stream=NAME.", {},
             columns - std::min(columns, limits::kScrapedColumns));
  }

  Page page;

 private:
  void finish() {
    page.add("fleet_scrape_errors", "Questions of this scrape that the fleet could not answer.", {}, errors_);
    host_.call([this](Node& /*node*/) { reply_.send(page.response()); });
  }

  Host& host_;
  Reply reply_;
  std::size_t awaited_ = 0;
  std::size_t errors_ = 0;
};

}  // namespace

void get_agent_metrics(const Call& call) {
  const Json status = status_view(call.node, call.host);
  Page page;
  page.add(
      "agent_info", "Always 1.",
      {{"node", status.at("name")}, {"profile", status.at("profile")}, {"version", status.at("version")}}, 1);
  page.add("uptime_seconds", "Time since this agent started.", {}, status.at("uptime_s"));
  page.add("joined", "1 once this agent is part of a fleet.", {}, status.at("joined"));
  page.add("nodes_in_reach", "As this agent last heard. Do not sum it.", {},
           status.at("coverage").at("nodes"));
  page.add("nodes_expected", "As this agent last heard. Do not sum it.", {},
           status.at("coverage").at("expected"));
  page.add("neighbours", "Live neighbours on the ring.", {}, status.at("neighbours").size());
  page.add("children", "Children in the tree.", {}, status.at("children").size());
  page.add("state_saved", "0 while the state folder cannot be written.", {},
           !status.contains("storage_error"));
  for (const auto& purpose : status.at("sent").items()) {
    const Labels labels{{"purpose", purpose.key()}};
    page.add("sent_bytes_total", "Bytes sent to peers, with IP headers.", labels,
             purpose.value().at("bytes"));
    page.add("sent_messages_total", "Messages sent to peers.", labels, purpose.value().at("messages"));
  }
  page.add("received_bytes_total", "Bytes received from peers, with IP headers.", {},
           status.at("received_bytes"));
  add_counts(page, "rejected_total", "Input that was refused.", "reason", status.at("rejected"));
  add_counts(page, "accepted_total", "Values taken from metrics clients.", "protocol", status.at("accepted"));
  page.add("series", "Series held.", {}, status.at("series").at("held"));
  page.add("series_limit", "The most series that this agent holds.", {}, status.at("series").at("limit"));
  page.add("series_bytes", "Memory that series take.", {}, status.at("series").at("bytes"));
  for (const WatchSummary& watch : call.node.desk().list()) {
    page.add_states("watch_state", "1 for the state that this agent shows. Do not sum it.",
                    {{"watch", watch.name}}, {{"state", to_string(watch.status.state)}});
  }
  add_alerting(page, status.at("alerts"));
  call.reply.send(page.response());
}

void get_fleet_metrics(const Call& call) {
  call.target.expect_only({"stream"});
  const std::vector<std::string> streams = call.target.all("stream");
  if (streams.size() > limits::kListedStreams)
    throw InputError(fmt::format("a scrape names at most {} streams", limits::kListedStreams));
  const auto scrape = std::make_shared<Scrape>(call.host, call.reply);
  const Coverage coverage = call.node.fleet().census.coverage();
  scrape->page.add("fleet_nodes", "Nodes in reach.", {}, coverage.nodes);
  scrape->page.add("fleet_expected_nodes", "Nodes that should be.", {}, coverage.expected);
  scrape->ask("/v1/lifetimes", add_lifetimes);
  for (const WatchSummary& watch : call.node.desk().list())
    scrape->ask("/v1/watches/" + http::escape(watch.name), add_watch);
  for (const std::string& stream : streams) {
    const std::size_t comma = std::min(stream.size(), stream.rfind(','));
    scrape->ask_stream(stream.substr(0, comma), stream.substr(std::min(stream.size(), comma + 1)));
  }
  if (streams.empty())
    scrape->ask("/v1/streams", [scrape](Page& /*page*/, const Json& list) { scrape->ask_listed(list); });
}

}  // namespace hearsay::api
