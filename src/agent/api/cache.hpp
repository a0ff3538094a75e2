#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "agent/api/api.hpp"

namespace hearsay::api {

/// Recent answers of the API, so that many scrapers and open pages cost the fleet no more than one.
class Cache {
 public:
  Cache(Host& host, Context& clock) : host_(host), clock_(clock) {}

  /// Answers a GET from memory if it can, and otherwise asks once for all who are waiting. Never calls back
  /// at once, so this may be used within a call into the node.
  void respond(const std::string& target, Duration oldest, http::Respond respond);
  /// The same as JSON, which is null after an error.
  void get(const std::string& target, Duration oldest, std::function<void(const Json&)> done);

 private:
  struct Entry {
    http::Response response;
    Time came = kLongAgo;
    std::vector<http::Respond> waiting;
  };

  void fill(const std::string& target, http::Response response);
  void make_room();

  Host& host_;
  Context& clock_;
  std::map<std::string, Entry> entries_;
  std::size_t bytes_ = 0;
};

}  // namespace hearsay::api
