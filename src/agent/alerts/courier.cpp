#include "agent/alerts/courier.hpp"

#include <boost/asio/post.hpp>

namespace hearsay::alerts {
namespace {

constexpr Duration kTimeAllowed = 10s;

}  // namespace

void Errands::post(http::Remote remote, http::Request request,
                   std::function<void(http::Response, std::string)> done) {
  std::erase_if(running_,
                [](const auto& errand) { return errand.wait_for(0s) == std::future_status::ready; });
  running_.push_back(std::async(std::launch::async, [this, remote = std::move(remote),
                                                     request = std::move(request), done = std::move(done)] {
    try {
      asio::post(loop_, [done, response = exchange(remote, request, kTimeAllowed, http::Wanted::kHeaders)] {
        done(response, "");
      });
    } catch (const std::exception& error) {
      asio::post(loop_, [done, cause = std::string(error.what())] { done({}, cause); });
    }
  }));
}

Courier::Courier(Errands& errands, http::Remote remote, std::function<std::optional<Parcel>()> next,
                 std::function<void(const Event&)> notify)
    : errands_(errands),
      remote_(std::move(remote)),
      next_(std::move(next)),
      notify_(std::move(notify)),
      timer_(errands.loop()) {}

void Courier::prompt() {
  if (is_busy_) return;
  const std::optional<Parcel> parcel = next_();
  if (!parcel) return;
  is_busy_ = true;
  http::Request request{
      .method = "POST", .headers = {{"Content-Type", "application/json"}}, .body = parcel->body};
  if (!parcel->event_id.empty()) request.headers["Idempotency-Key"] = parcel->event_id;
  errands_.post(remote_, std::move(request),
                lifeline_.guard([this, sent = *parcel](const http::Response& response, std::string error) {
                  conclude(sent, response, std::move(error));
                }));
}

void Courier::conclude(const Parcel& parcel, const http::Response& response, std::string error) {
  if (error.empty() && response.status / 100 != 2)
    error = fmt::format("it answers with the status {}", response.status);
  if (error.empty() != record_.error.empty()) {
    notify_({.kind = error.empty() ? Event::Kind::kAgent : Event::Kind::kProblem,
             .subject = url().origin(),
             .state = error.empty() ? "alerts_delivered" : "alerts_undelivered",
             .detail = error.empty() ? "" : error + "; still trying"});
  }
  record_.error = std::move(error);
  const bool is_taken = record_.error.empty();
  ++(is_taken ? record_.delivered : record_.failed);
  if (is_taken) {
    wait_.reset();
    parcel.on_taken(response);
  }
  timer_.expires_after(is_taken ? 0s : wait_.next());
  timer_.async_wait(lifeline_.guard([this](const ErrorCode& /*cancelled*/) {
    is_busy_ = false;
    prompt();
  }));
}

}  // namespace hearsay::alerts
