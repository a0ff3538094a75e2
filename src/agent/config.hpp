#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "agent/ingest/statsd.hpp"
#include "node/node.hpp"

namespace hearsay {

inline constexpr std::uint16_t kDefaultPeerPort = 7450;
inline constexpr std::uint16_t kDefaultHttpPort = 7451;
inline constexpr std::uint16_t kDefaultStatsdPort = 8125;

struct AgentConfig {
  /// Named after the machine, with its state under the user's home.
  static AgentConfig defaults();

  NodeConfig node;
  std::string profile = "lan";
  std::optional<HostPort> bind;  ///< By default every IPv4 address if there is a key, else loopback.
  HostPort http{"127.0.0.1", kDefaultHttpPort};
  std::string state_dir;
  std::vector<HostPort> join;
  std::string token;
  bool leave_on_stop = false;
  std::optional<HostPort> statsd;
  ingest::Dialect statsd_dialect = ingest::Dialect::kDogStatsd;
  std::vector<wire::QuantileQuery> gossiped;
  Duration gossip_window = StreamDesk::kDefaultWindow;
};

/// One setting, which is both a flag of `hearsay agent` and, with underscores, a key of its config file.
struct Setting {
  enum class Kind : std::uint8_t { kText, kNumber, kPath, kList, kPairs, kSwitch };

  std::string_view name;
  std::string_view placeholder;
  std::string_view help;
  Kind kind;
  /// Throws InputError. A list's values come one by one, and a switch's is "true" or "false".
  void (*apply)(AgentConfig&, const std::string&);
};

std::span<const Setting> agent_settings();

/// Paths in the file are taken from the file's own folder. Throws InputError.
void apply_config_file(AgentConfig& config, const std::string& path);

/// Throws InputError.
std::string read_token(const std::string& path);

}  // namespace hearsay
