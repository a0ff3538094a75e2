#pragma once

#include <list>
#include <set>

#include "agent/alerts/targets.hpp"
#include "agent/api/api.hpp"
#include "agent/state_dir.hpp"

namespace hearsay::alerts {

/// Turns a node's conditions into incidents, and tells each target when one begins and ends.
class Pager : Pinned {
 public:
  /// Throws Failure if what it stored is damaged.
  Pager(asio::io_context& loop, api::Host& host, Context& context, const StateDir& state_dir);

  /// Takes the targets from the host's config, which may have changed.
  void configure();
  void review_soon();
  [[nodiscard]] Json status() const;

 private:
  struct Queue {
    std::vector<WebhookEvent> events;

    static auto fields(auto& self) { return std::tie(self.events); }
  };

  // What outlasts a restart, so that the sender neither repeats an alert nor forgets to end it.
  struct Ledger {
    std::vector<Alert> firing;
    std::map<Hash, Queue> queues;  // By the hash of a URL, which may be a secret.

    static auto fields(auto& self) { return std::tie(self.firing, self.queues); }
  };

  struct Report {
    Json answer;
    Time came = kLongAgo;
  };

  void review_after(Duration delay);
  void review(Node& node);
  [[nodiscard]] bool describe(const Conditions::Finding& finding, Alert& alert);
  void announce(const Alert& alert, bool fires, bool may_be_overruled);
  [[nodiscard]] Alert as_sent(Alert alert) const;
  void store();

  api::Host& host_;
  Context& context_;
  const StateDir& state_dir_;
  Conditions conditions_;
  std::map<Labels, Alert> firing_;
  std::map<Hash, Queue> queues_;
  bool is_unsaved_ = false;
  std::string storage_error_;
  std::map<std::string, Report> reports_;  // By watch: the fleet's last answer, and when it came.
  std::set<std::string> asking_;
  asio::steady_timer timer_;
  Errands errands_;
  std::list<Alertmanager> alertmanagers_;
  std::list<Webhook> webhooks_;
};

}  // namespace hearsay::alerts
