#include "agent/alerts/targets.hpp"

#include <absl/time/clock.h>

#include "agent/event_log.hpp"
#include "core/limits.hpp"
#include "json/json.hpp"
#include "wire/codec.hpp"

namespace hearsay::alerts {
namespace {

constexpr std::string_view kAlertsPath = "/api/v2/alerts";
constexpr double kResendsToOverrule = 2.5;

http::Remote with_alerts_path(http::Remote remote) {
  std::string& path = remote.url.target;
  if (path.ends_with('/')) path.pop_back();
  if (!path.ends_with(kAlertsPath)) path += kAlertsPath;
  return remote;
}

Json describe(const Alert& alert) { return {{"labels", alert.labels}, {"annotations", alert.annotations}}; }

}  // namespace

Alertmanager::Alertmanager(Errands& errands, http::Remote remote, Duration resend_every,
                           std::function<void(const Event&)> notify)
    : resend_every_(resend_every),
      courier_(errands, with_alerts_path(std::move(remote)), [this] { return next(); }, std::move(notify)) {}

void Alertmanager::fire(const Alert& alert) {
  resolved_.erase(alert.labels);
  if (firing_.insert_or_assign(alert.labels, alert).second) ++version_;
}

void Alertmanager::resolve(const Alert& alert, bool may_be_overruled) {
  firing_.erase(alert.labels);
  // An alert whose end is dropped ends when its lease does.
  if (resolved_.size() < limits::kQueuedAlerts) resolved_[alert.labels] = {alert, may_be_overruled};
  ++version_;
}

void Alertmanager::tick() { courier_.prompt(); }

// A firing alert has no times, so no clock of ours can end it. An end is told by Alertmanager's own clock.
std::optional<Courier::Parcel> Alertmanager::next() {
  const auto since_taken = taken_at_ ? Clock::now() - *taken_at_ : Clock::duration::max();
  // The first request goes even with no alerts, so that a wrong URL shows before it matters.
  if (taken_at_ && version_ == version_taken_ && (firing_.empty() || since_taken < resend_every_))
    return std::nullopt;
  const absl::Time its_time = its_time_then_ ? *its_time_then_ + absl::FromChrono(since_taken) : absl::Now();
  Json alerts = Json::array();
  for (const auto& [labels, alert] : firing_) alerts.push_back(describe(alert));
  for (const auto& [labels, end] : resolved_) {
    // An end in the future would revive an alert that Alertmanager has let go.
    const bool lingers = end.may_be_overruled && since_taken < 2 * resend_every_;
    alerts.push_back(describe(end.alert));
    alerts.back()["endsAt"] =
        format_time(its_time + absl::FromChrono(lingers ? scaled(resend_every_, kResendsToOverrule) : 0s));
  }
  return Courier::Parcel{
      .body = dump(alerts), .on_taken = [this, version = version_](const http::Response& response) {
        version_taken_ = version;
        if (version == version_) resolved_.clear();
        taken_at_ = Clock::now();
        its_time_then_.reset();
        if (absl::Time time; absl::ParseTime("%a, %d %b %Y %H:%M:%S GMT",
                                             std::string(label_in(response.headers, "date")), &time, nullptr))
          its_time_then_ = time;
      }};
}

Webhook::Webhook(Errands& errands, http::Remote remote, std::vector<WebhookEvent>& queue,
                 std::function<void()> on_drained, std::function<void(const Event&)> notify)
    : queue_(queue),
      on_drained_(std::move(on_drained)),
      notify_(notify),
      courier_(errands, std::move(remote), [this] { return next(); }, std::move(notify)) {}

void Webhook::enqueue(const Alert& alert, bool fires, const std::string& sender) {
  const char* status = fires ? "firing" : "resolved";
  const std::string incident = fmt::format(
      "{:016x}", bits(hash_of(wire::encode(Alert{.labels = alert.labels, .incident = alert.incident}))));
  Json event{{"id", fmt::format("{}-{}", incident, status)},
             {"incident", incident},
             {"status", status},
             {"time", format_time(absl::Now())},
             {"sender", sender}};
  event.update(describe(alert));
  queue_.push_back({event.at("id"), dump(event)});
  if (queue_.size() <= limits::kQueuedAlerts) return;
  queue_.erase(queue_.begin());
  ++dropped_;
  if (std::exchange(has_warned_, true)) return;
  notify_({.kind = Event::Kind::kProblem,
           .subject = courier_.url().origin(),
           .state = "alerts_dropped",
           .detail = fmt::format("{} events are waiting, so the oldest go", limits::kQueuedAlerts)});
}

std::optional<Courier::Parcel> Webhook::next() {
  if (queue_.empty()) return std::nullopt;
  return Courier::Parcel{queue_.front().body, queue_.front().id,
                         [this, id = queue_.front().id](const http::Response& /*response*/) {
                           if (queue_.front().id == id) queue_.erase(queue_.begin());
                           if (!queue_.empty()) return;
                           has_warned_ = false;
                           on_drained_();
                         }};
}

}  // namespace hearsay::alerts
