#pragma once

#include <functional>

#include "agent/config.hpp"

namespace hearsay {

struct Listening {
  Address peers;
  Address http;
  Address statsd;  ///< Empty if it does not listen for StatsD.
};

/// Runs one node on real sockets, the real clock and the real disk, until a signal or `leave` stops it.
/// Throws InputError or Failure if it cannot start or go on.
void run_agent(const AgentConfig& config, const std::function<void(const Listening&)>& on_listening);

}  // namespace hearsay
