#include "agent/alerts/pager.hpp"

#include "agent/api/cache.hpp"
#include "agent/api/views.hpp"

namespace hearsay::alerts {
namespace {

constexpr const char* kFile = "alerts";
// Well within Alertmanager's lease, which is five minutes unless it is told otherwise.
constexpr Duration kLongestResend = 1min;

template <class Target>
Json status_of(const char* kind, const Target& target) {
  const Courier::Record& record = target.courier().record();
  Json json{{"kind", kind},
            {"server", target.courier().url().origin()},
            {"delivered", record.delivered},
            {"failed", record.failed},
            {"waiting", target.waiting()}};
  if constexpr (requires { target.dropped(); }) json["dropped"] = target.dropped();
  if (!record.error.empty()) json["error"] = record.error;
  return json;
}

}  // namespace

Pager::Pager(asio::io_context& loop, api::Host& host, Context& context, const StateDir& state_dir)
    : host_(host), context_(context), state_dir_(state_dir), timer_(loop), errands_(loop) {
  auto ledger = state_dir.load<Ledger>(kFile, "alerts that are firing are then sent again");
  for (const Alert& alert : ledger.firing) firing_[alert.labels] = alert;
  queues_ = std::move(ledger.queues);
}

void Pager::configure() {
  const AgentConfig& config = host_.config();
  const auto notify = [this](const Event& event) {
    host_.call([&](Node& /*node*/) { context_.notify(event); });
  };
  alertmanagers_.clear();
  webhooks_.clear();
  for (const http::Url& url : config.alertmanagers) {
    alertmanagers_.emplace_back(errands_, http::Remote{url, config.authority_file},
                                std::min(config.node.profile.parent_check, kLongestResend), notify);
  }
  auto earlier = std::exchange(queues_, {});
  for (const http::Url& url : config.webhooks) {
    const auto [entry, is_distinct] = queues_.try_emplace(hash_of(url.whole()));
    if (!is_distinct) continue;
    Webhook& webhook = webhooks_.emplace_back(
        errands_, http::Remote{url, config.authority_file}, entry->second.events, [this] { store(); },
        notify);
    if (auto kept = earlier.extract(entry->first)) {
      entry->second = std::move(kept.mapped());
    } else {
      for (const auto& [labels, alert] : firing_) webhook.enqueue(as_sent(alert), true, config.node.name);
      is_unsaved_ = true;
    }
  }
  for (const auto& [name, queue] : earlier) {
    if (queue.events.empty()) continue;
    notify(
        {.kind = Event::Kind::kProblem,
         .subject = "webhook",
         .state = "alerts_dropped",
         .detail = count_of(queue.events.size(), "event") + " waited for a URL that is no longer a target"});
  }
  review_soon();
}

void Pager::review_soon() {
  if (!alertmanagers_.empty() || !webhooks_.empty()) review_after(0s);
}

void Pager::review_after(Duration delay) {
  timer_.expires_after(delay);
  timer_.async_wait([this](const ErrorCode& cancelled) {
    if (cancelled || host_.is_stopping() || (alertmanagers_.empty() && webhooks_.empty())) return;
    review_after(1s);
    host_.call([this](Node& node) { review(node); });
    if (is_unsaved_) store();
    for (Alertmanager& target : alertmanagers_) target.tick();
    for (Webhook& target : webhooks_) target.tick();
  });
}

void Pager::review(Node& node) {
  const Fleet& fleet = node.fleet();
  // The states on the disk may be old, so a node that has restarted first hears from the fleet.
  if (fleet.overlay.link.incarnation() > 1 && fleet.env.uptime() < fleet.env.profile().collect_limit) return;
  const auto findings = conditions_.find(node, host_.config().thresholds, firing_);
  const Coverage coverage = fleet.census.coverage();
  std::erase_if(firing_, [&](const auto& entry) {
    if (findings.contains(entry.first)) return false;
    announce(entry.second, false, coverage.nodes < coverage.expected);
    return true;
  });
  for (const auto& [labels, finding] : findings) {
    if (!finding.alert) continue;
    Alert alert = *finding.alert;
    if (const auto known = firing_.find(labels); known != firing_.end()) {
      std::ignore = describe(finding, alert);
      known->second.annotations = alert.annotations;
    } else if (describe(finding, alert)) {
      announce(firing_[labels] = alert, true, false);
    }
  }
  for (Alertmanager& target : alertmanagers_) {
    for (const auto& [labels, alert] : firing_) target.fire(as_sent(alert));
  }
}

// Adds the fleet's value and worst nodes. False while those are still being asked for.
bool Pager::describe(const Conditions::Finding& finding, Alert& alert) {
  if (finding.watch.empty()) return true;
  const auto& [report, came] = reports_[finding.watch];
  const Duration age = context_.now() - came;
  const Profile& profile = host_.config().node.profile;
  // A new alert must not be described by an answer from before it.
  const bool is_fresh = age < (firing_.contains(alert.labels) ? profile.repair : profile.settle);
  if (!is_fresh && asking_.insert(finding.watch).second) {
    host_.cache().get("/v1/watches/" + http::escape(finding.watch), 0s,
                      [this, watch = finding.watch](const Json& answer) {
                        asking_.erase(watch);
                        reports_[watch] = {answer, context_.now()};
                        review_soon();
                      });
  }
  if (!report.is_object()) return is_fresh;
  Json reading = finding.group ? Json::object() : report;
  for (const Json& group : report.value("groups", Json::array())) {
    if (finding.group && group.at("group") == group_name(*finding.group)) reading = group;
  }
  if (const Json value = reading.value("value", Json()); value.is_number())
    alert.annotations["value"] = fmt::format("{:.6g}", value.get<double>());
  if (std::string worst = describe_worst(reading); !worst.empty())
    alert.annotations["worst"] = std::move(worst);
  return is_fresh;
}

Alert Pager::as_sent(Alert alert) const {
  alert.labels.insert(host_.config().alert_labels.begin(), host_.config().alert_labels.end());
  return alert;
}

void Pager::announce(const Alert& alert, bool fires, bool may_be_overruled) {
  for (Webhook& target : webhooks_) target.enqueue(as_sent(alert), fires, host_.config().node.name);
  is_unsaved_ = true;
  if (fires) return;
  reports_.erase(std::string(label_in(alert.labels, "watch")));
  for (Alertmanager& target : alertmanagers_) target.resolve(as_sent(alert), may_be_overruled);
}

void Pager::store() {
  Ledger ledger{.queues = queues_};
  for (const auto& [labels, alert] : firing_) ledger.firing.push_back(alert);
  try {
    state_dir_.store(kFile, ledger);
    is_unsaved_ = false;
    storage_error_.clear();
  } catch (const Failure& failure) {
    is_unsaved_ = true;
    if (std::exchange(storage_error_, failure.what()).empty())
      context_.notify(
          {.kind = Event::Kind::kProblem, .subject = kFile, .state = "not_saved", .detail = storage_error_});
  }
}

Json Pager::status() const {
  Json json{{"firing", Json::array()}, {"targets", Json::array()}};
  for (const auto& [labels, alert] : firing_) json["firing"].push_back(as_sent(alert).labels);
  for (const Alertmanager& target : alertmanagers_)
    json["targets"].push_back(status_of("alertmanager", target));
  for (const Webhook& target : webhooks_) json["targets"].push_back(status_of("webhook", target));
  return json;
}

}  // namespace hearsay::alerts
