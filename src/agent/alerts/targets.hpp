#pragma once

#include <absl/time/time.h>

#include <map>
#include <vector>

#include "agent/alerts/alert.hpp"
#include "agent/alerts/courier.hpp"

namespace hearsay::alerts {

/// Alertmanager keeps an alert only while some sender repeats it, and ends it when any one says so.
class Alertmanager {
 public:
  Alertmanager(Errands& errands, http::Remote remote, Duration resend_every,
               std::function<void(const Event&)> notify);

  void fire(const Alert& alert);
  /// If another sender may be out of reach and know better, the alert gets time for that one to renew it.
  void resolve(const Alert& alert, bool may_be_overruled);
  void tick();

  [[nodiscard]] const Courier& courier() const { return courier_; }
  [[nodiscard]] std::size_t waiting() const { return resolved_.size(); }

 private:
  using Clock = std::chrono::steady_clock;

  struct Resolved {
    Alert alert;
    bool may_be_overruled = false;
  };

  std::optional<Courier::Parcel> next();

  Duration resend_every_;
  std::map<Labels, Alert> firing_;
  std::map<Labels, Resolved> resolved_;
  std::uint64_t version_ = 0;
  std::uint64_t version_taken_ = 0;
  std::optional<Clock::time_point> taken_at_;
  std::optional<absl::Time> its_time_then_;
  Courier courier_;
};

struct WebhookEvent {
  std::string id;
  std::string body;

  static auto fields(auto& self) { return std::tie(self.id, self.body); }
};

/// Gets one event when an alert fires and one when it resolves, in order and at least once.
class Webhook {
 public:
  /// The queue must outlive this. `on_drained` runs when the last event has been taken.
  Webhook(Errands& errands, http::Remote remote, std::vector<WebhookEvent>& queue,
          std::function<void()> on_drained, std::function<void(const Event&)> notify);

  void enqueue(const Alert& alert, bool fires, const std::string& sender);
  void tick() { courier_.prompt(); }

  [[nodiscard]] const Courier& courier() const { return courier_; }
  [[nodiscard]] std::size_t waiting() const { return queue_.size(); }
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }

 private:
  std::optional<Courier::Parcel> next();

  std::vector<WebhookEvent>& queue_;
  std::function<void()> on_drained_;
  std::function<void(const Event&)> notify_;
  std::uint64_t dropped_ = 0;
  bool has_warned_ = false;
  Courier courier_;
};

}  // namespace hearsay::alerts
