#pragma once

#include <sys/types.h>

#include <filesystem>
#include <vector>

#include "cli/client.hpp"

namespace hearsay::cli {

/// Real agent processes on loopback, with a key and state in a temporary folder. They end with this object,
/// and with this process however it dies.
class LocalFleet {
 public:
  LocalFleet();
  LocalFleet(const LocalFleet&) = delete;
  LocalFleet& operator=(const LocalFleet&) = delete;
  ~LocalFleet();

  /// Returns once the agent listens. Throws Failure.
  void add_agent(const std::string& name);

  [[nodiscard]] const std::vector<Client>& agents() const { return agents_; }

 private:
  std::filesystem::path folder_;
  std::string seed_;
  std::vector<pid_t> processes_;
  std::vector<Client> agents_;
};

}  // namespace hearsay::cli
