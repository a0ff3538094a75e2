#pragma once

#include <string>

#include "agent/http/client.hpp"
#include "cli/command.hpp"
#include "core/text.hpp"

namespace hearsay::cli {

/// Talks to one agent's HTTP API. A refusal becomes an InputError or a Failure with the agent's own message.
class Client {
 public:
  static Options options();

  explicit Client(const Arguments& arguments);
  explicit Client(HostPort agent) : agent_{.url = {.scheme = "http", .server = std::move(agent)}} {}

  [[nodiscard]] std::string origin() const { return agent_.url.origin(); }
  /// Whether nobody on the network can read a request.
  [[nodiscard]] bool is_private() const {
    return agent_.url.scheme == "https" || names_loopback(agent_.url.server.host);
  }

  [[nodiscard]] Json get(const std::string& target) const { return request("GET", target); }
  /// Gets the path with those of the parameters that were given, and prints the answer's warnings.
  [[nodiscard]] Json ask(std::string path, const Arguments& arguments, const Parameters& parameters) const;
  [[nodiscard]] Json request(const std::string& method, const std::string& target,
                             std::string body = "") const;

 private:
  http::Remote agent_;
  std::string token_;
};

/// The path of a watch, a stream or a member.
std::string path_of(std::string_view collection, const std::string& name);

}  // namespace hearsay::cli
