#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "agent/alerts/conditions.hpp"
#include "agent/http/url.hpp"
#include "ingest/statsd.hpp"
#include "node/node.hpp"

namespace hearsay {

inline constexpr std::uint16_t kDefaultPeerPort = 7450;
inline constexpr std::uint16_t kDefaultHttpPort = 7451;
inline constexpr std::uint16_t kDefaultStatsdPort = 8125;

struct Setting;

struct AgentConfig {
  struct Nats {
    std::vector<http::Url> servers;
    std::string subject = "hearsay";
    std::string credentials_file;
    std::string certificate_file;
    std::string key_file;
  };

  /// Named after the machine, with its state under the user's home.
  static AgentConfig defaults();

  /// Throws InputError.
  void set(const Setting& setting, const std::string& value);
  /// Takes the settings that a running agent can change, and names those of the rest that differ.
  std::vector<std::string> reload(const AgentConfig& fresh);

  [[nodiscard]] HostPort peer_address() const;
  /// Throws InputError.
  [[nodiscard]] NodeConfig node_config(const Address& address) const;

  std::string version;
  NodeConfig node;
  std::string profile = "lan";
  std::optional<HostPort> bind;
  HostPort http{"127.0.0.1", kDefaultHttpPort};
  std::string state_dir;
  std::optional<HostPort> statsd;
  ingest::Dialect statsd_dialect = ingest::Dialect::kDogStatsd;
  std::vector<wire::QuantileQuery> gossiped;
  Duration gossip_window = StreamDesk::kDefaultWindow;
  Nats nats;

  std::vector<HostPort> join;
  std::string token;
  std::string read_token;
  std::string tls_certificate_file;
  std::string tls_key_file;
  std::string authority_file;
  bool leave_on_stop = false;
  std::vector<http::Url> alertmanagers;
  std::vector<http::Url> webhooks;
  Labels alert_labels;
  alerts::Thresholds thresholds;

  std::set<std::string> secret_files;
  std::map<std::string_view, std::vector<std::string>>
      fixed;  ///< As given, for the settings that need a restart.
};

/// One setting, which is both a flag of `hearsay agent` and, with underscores, a key of its config file.
struct Setting {
  enum class Kind : std::uint8_t { kText, kNumber, kPath, kSecretPath, kList, kPairs, kSwitch };

  std::string_view name;
  std::string_view placeholder;
  std::string_view help;
  Kind kind;
  /// Throws InputError. A list's values come one by one, and a switch's is "true" or "false".
  void (*apply)(AgentConfig&, const std::string&);
};

std::vector<Setting> agent_settings();
bool needs_restart(const Setting& setting);

/// Paths in the file are taken from the file's own folder. Throws InputError.
void apply_config_file(AgentConfig& config, const std::string& path);

/// Throws InputError for settings that an agent would refuse, and returns warnings about the rest.
std::vector<std::string> check_config(const AgentConfig& config);

// These throw InputError.
std::string read_token(const std::string& path);
wire::Key read_key(const std::string& path);

}  // namespace hearsay
