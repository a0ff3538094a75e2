#pragma once

#include <array>
#include <deque>
#include <functional>
#include <future>
#include <optional>

#include "agent/api/api.hpp"

namespace hearsay::api {

/// Takes in uploads without holding up the loop. Each is parsed on a thread, and then given to the node in
/// steps of a few milliseconds. Large ones take turns, which bounds their memory, and small ones do not wait
/// for them.
class Unloader : Pinned {
 public:
  /// Gives the node up to so many more rows or points, and responds after the last.
  using Step = std::function<std::optional<http::Response>(Node&, std::size_t most)>;
  /// It must not touch the agent. Both may throw as a route does.
  using Parse = std::function<Step(http::Request)>;

  explicit Unloader(Host& host) : host_(host) {}

  void unload(http::Request request, Parse parse, http::Respond respond);

 private:
  struct Upload {
    http::Request request;
    Parse parse;
    http::Respond respond;
    Step step;
    std::size_t stride = 256;
  };

  struct Lane {
    std::deque<Upload> uploads;
    std::future<void> parsing;  // Last, so that its thread ends before the upload does.
  };

  void start(Lane& lane);
  void advance(Lane& lane);

  Host& host_;
  std::array<Lane, 2> lanes_;
};

}  // namespace hearsay::api
