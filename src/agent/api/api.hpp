#pragma once

#include <functional>
#include <optional>

#include "agent/config.hpp"
#include "agent/event_log.hpp"
#include "agent/http/message.hpp"
#include "ingest/otlp_receiver.hpp"

/// The HTTP API, apart from sockets. docs/http.md describes it for users.
namespace hearsay::api {

class Cache;
class Unloader;

/// What the API needs of the agent.
class Host {
 public:
  Host() = default;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  virtual ~Host() = default;

  virtual void call(const std::function<void(Node&)>& action) = 0;
  /// Runs at the end of the current call into the node, once its changes are on the disk.
  virtual void after_commit(std::function<void()> action) = 0;
  /// Runs soon, outside any call into the node. Any thread may ask.
  virtual void defer(std::function<void()> action) = 0;
  virtual void stop() = 0;
  virtual Cache& cache() = 0;
  virtual Unloader& unloader() = 0;
  [[nodiscard]] virtual Json alerting() const = 0;
  virtual EventLog& events() = 0;
  virtual ingest::OtlpReceiver& otlp() = 0;
  /// Nothing if the agent does not listen for it.
  [[nodiscard]] virtual std::optional<std::pair<Address, ingest::Tallies>> statsd() const = 0;
  [[nodiscard]] virtual const AgentConfig& config() const = 0;
  /// Empty while the state folder is up to date.
  [[nodiscard]] virtual const std::string& storage_error() const = 0;
  [[nodiscard]] virtual bool is_stopping() const = 0;
};

/// Refuses a request that lacks a token that allows it or, where there is none, that a web page elsewhere
/// could have made.
std::optional<http::Response> screen(const http::Request& request, const AgentConfig& config);

void handle(Host& host, http::Request request, const http::Respond& respond);

}  // namespace hearsay::api
