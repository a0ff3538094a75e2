#pragma once

#include "agent/asio.hpp"

#include <boost/asio/steady_timer.hpp>
#include <functional>
#include <future>
#include <list>
#include <optional>

#include "agent/http/client.hpp"
#include "core/backoff.hpp"
#include "protocols/env.hpp"

namespace hearsay::alerts {

/// Threads for blocking requests, so that no target, however slow, holds up the event loop or another target.
class Errands {
 public:
  explicit Errands(asio::io_context& loop) : loop_(loop) {}

  /// `done` runs on the loop, with the response or the cause of there being none.
  void post(http::Remote remote, http::Request request,
            std::function<void(http::Response, std::string)> done);
  asio::io_context& loop() { return loop_; }

 private:
  asio::io_context& loop_;
  std::list<std::future<void>> running_;
};

/// Posts JSON to one target, a request at a time, and tries again until it is taken.
class Courier : Pinned {
 public:
  struct Parcel {
    std::string body;
    std::string event_id;
    std::function<void(const http::Response&)> on_taken;
  };

  struct Record {
    std::uint64_t delivered = 0;
    std::uint64_t failed = 0;
    std::string error;  ///< Of the last try.
  };

  /// `next` is asked afresh before each try.
  Courier(Errands& errands, http::Remote remote, std::function<std::optional<Parcel>()> next,
          std::function<void(const Event&)> notify);

  /// There may be something to send.
  void prompt();

  [[nodiscard]] const http::Url& url() const { return remote_.url; }
  [[nodiscard]] const Record& record() const { return record_; }

 private:
  void conclude(const Parcel& parcel, const http::Response& response, std::string error);

  Errands& errands_;
  http::Remote remote_;
  std::function<std::optional<Parcel>()> next_;
  std::function<void(const Event&)> notify_;
  Record record_;
  bool is_busy_ = false;
  Backoff wait_{500ms, 30s};
  asio::steady_timer timer_;
  Lifeline lifeline_;
};

}  // namespace hearsay::alerts
