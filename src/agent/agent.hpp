#pragma once

#include <functional>
#include <optional>
#include <string>

#include "agent/config.hpp"

namespace hearsay {

struct Listening {
  std::string name;
  Address peers;
  Address http;
  std::optional<Address> statsd;
};

/// Runs until SIGTERM or SIGINT, or until it is told to leave, and reads its config again on SIGHUP. Throws
/// InputError for a bad config, and Failure when it cannot start or must not go on.
void run_agent(const std::function<AgentConfig()>& read_config,
               const std::function<void(const Listening&)>& on_listening);

}  // namespace hearsay
