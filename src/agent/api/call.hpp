#pragma once

#include <functional>

#include "agent/api/unloader.hpp"
#include "json/json.hpp"

namespace hearsay::api {

/// Runs `work`, and turns what it throws into the status that fits.
void refuse_on_error(const http::Respond& respond, const std::function<void()>& work);

/// Sends a result, now or later, once the node's changes are on the disk.
class Reply {
 public:
  Reply(Host& host, http::Respond respond, bool promises_storage)
      : host_(&host), respond_(std::move(respond)), promises_storage_(promises_storage) {}

  void send(http::Response response) const;
  void operator()(const Json& json) const { send({.body = dump(json)}); }
  void operator()(const Failure& failure) const { respond_(http::error_response(503, failure.what())); }
  [[nodiscard]] const http::Respond& direct() const { return respond_; }

  template <class T>
  [[nodiscard]] Done<T> with(std::function<Json(const T&)> view) const {
    return [*this, view = std::move(view)](const Outcome<T>& outcome) {
      refuse_on_error(respond_, [&] { (*this)(view(value_of(outcome))); });
    };
  }

 private:
  Host* host_;
  http::Respond respond_;
  bool promises_storage_;
};

/// One request, within a call into the node.
struct Call {
  Host& host;
  Node& node;
  http::Request& request;
  const http::Target& target;
  std::string name;  ///< The part of the path that the route leaves open.
  Reply reply;

  /// Hands the request over, to be answered later.
  void unload(Unloader::Parse parse) const {
    host.unloader().unload(std::move(request), std::move(parse), reply.direct());
  }
};

}  // namespace hearsay::api
