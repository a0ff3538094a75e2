#include "agent/config.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "json/toml_file.hpp"
#include "table/input.hpp"

namespace hearsay {
namespace {

using enum Setting::Kind;

wire::Key read_key(const std::string& path) {
  const auto key = wire::Key::from_text(read_whole_file(path, "the key file"));
  if (!key)
    throw InputError(
        fmt::format("{} holds no fleet key; make one with 'hearsay keygen > FILE'", printable(path)));
  return *key;
}

constexpr auto kSettings =
    std::to_array<Setting>(
        {
            {"name", "NAME", "This node's name in the fleet (default: the host name)", kText,
             [](AgentConfig& config, const std::string& value) { config.node.name = value; }},
            {"bind", "HOST:PORT",
             "UDP address for peers (default: 0.0.0.0:7450 with a key, else 127.0.0.1:7450)", kText,
             [](AgentConfig& config, const std::string& value) {
               config.bind = parse_host_port(value, kDefaultPeerPort);
             }},
            {"http", "HOST:PORT", "Address of the HTTP API (default: 127.0.0.1:7451)", kText,
             [](AgentConfig& config, const std::string& value) {
               config.http = parse_host_port(value, kDefaultHttpPort);
             }},
            {"state-dir", "DIR",
             "Folder for this node's id, rules, models and peers (default: ~/.local/state/hearsay)", kPath,
             [](AgentConfig& config, const std::string& value) { config.state_dir = value; }},
            {"join", "HOST:PORT", "Address or DNS name of an agent in the fleet; may be repeated", kList,
             [](AgentConfig& config, const std::string& value) {
               config.join.push_back(parse_host_port(value, kDefaultPeerPort));
             }},
            {"key-file", "FILE", "The fleet key, from 'hearsay keygen'; needed beyond loopback", kPath,
             [](AgentConfig& config, const std::string& value) { config.node.key = read_key(value); }},
            {"token-file", "FILE", "A secret that HTTP clients must present; needed beyond loopback", kPath,
             [](AgentConfig& config, const std::string& value) { config.token = read_token(value); }},
            {"label", "KEY=VALUE", "A label for this node and all its rows; may be repeated", kPairs,
             [](AgentConfig& config, const std::string& value) {
               auto [label, text] = parse_assignment(value, "a label");
               config.node.labels[label] = std::move(text);
             }},
            {"profile", "NAME", "Timers for the kind of network: lan (the default), wan or metered", kText,
             [](AgentConfig& config, const std::string& value) {
               const FingerUpkeep upkeep = config.node.profile.finger_upkeep;
               config.node.profile = profile_named(value);
               config.node.profile.finger_upkeep = upkeep;
               config.profile = value;
             }},
            {"finger-upkeep", "NAME", "adaptive (the default), fixed or log-squared", kText,
             [](AgentConfig& config, const std::string& value) {
               config.node.profile.finger_upkeep = finger_upkeep_named(value);
             }},
            {"decline-children", "", "Relay for other nodes only when they have nowhere else to go", kSwitch,
             [](AgentConfig& config, const std::string& value) {
               config.node.declines_children = value == "true";
             }},
            {"leave-on-stop", "", "On SIGTERM, leave the fleet, so that it stops expecting this node",
             kSwitch,
             [](AgentConfig& config, const std::string& value) { config.leave_on_stop = value == "true"; }},
            {"retire-after", "DURATION", "Retire peers that stay failed this long (default: never)", kText,
             [](AgentConfig& config, const std::string& value) {
               config.node.retire_after = parse_duration(value);
             }},
            {"statsd", "HOST:PORT", "Take StatsD and DogStatsD on this UDP address, such as 127.0.0.1:8125",
             kText,
             [](AgentConfig& config,
                const std::string& value) { config.statsd = parse_host_port(value, kDefaultStatsdPort); }},
            {"statsd-dialect",
             "NAME", "dogstatsd (the default): the gauge -4 is a value; statsd: it is a change", kText,
             [](AgentConfig& config, const std::string& value) {
               config.statsd_dialect =
                   static_cast<ingest::Dialect>(parse_choice(value, "the dialect", {"dogstatsd", "statsd"}));
             }},
            {"max-series", "N", "The most series to keep, half of them in any one stream (default: 20000)",
             kNumber,
             [](AgentConfig& config,
                const std::string&
                    value) { config.node.most_series = parse_whole(value, "--max-series", 2, 10'000'000); }},
            {"gossip", "STREAM[,COLUMN]",
             "Have the fleet gossip this stream, for '--via gossip'; may be repeated", kList,
             [](AgentConfig& config, const std::string& value) {
               const std::size_t comma = value.find(',');
               config.gossiped.push_back({.stream = value.substr(0, comma),
                                          .column = comma == std::string::npos
                                                        ? kValueColumn
                                                        : column_key(value.substr(comma + 1))});
             }},
            {"gossip-window", "DURATION", "The window of the gossiped streams (default: 5m)", kText,
             [](AgentConfig& config, const std::string& value) {
               config.gossip_window = parse_duration(value);
             }},
            {"gossip-mode", "NAME", "push-pull (the default), push or pull", kText,
             [](AgentConfig& config, const std::string& value) {
               config.node.gossip_mode = gossip_mode_named(value);
             }},
        });

std::string key_of(const Setting& setting) {
  return setting.kind == kPairs ? "labels" : column_key(setting.name);
}

std::string text_of(const Json& value, const std::string& key) {
  if (!value.is_string()) throw InputError(fmt::format("{} takes text in quotes, not {}", key, dump(value)));
  return value.get<std::string>();
}

void apply_setting(AgentConfig& config, const Setting& setting, const Json& value,
                   const std::filesystem::path& folder) {
  const std::string key = key_of(setting);
  if (setting.kind == kSwitch) {
    if (!value.is_boolean()) throw InputError(key + " is true or false");
    setting.apply(config, dump(value));
  } else if (setting.kind == kNumber && value.is_number()) {
    setting.apply(config, dump(value));
  } else if (setting.kind == kPairs) {
    if (!value.is_object()) throw InputError(key + " is a table, such as { site = \"cork\" }");
    for (const auto& [label, text] : value.items()) setting.apply(config, label + "=" + text_of(text, label));
  } else if (setting.kind == kList && value.is_array()) {
    for (const Json& element : value) setting.apply(config, text_of(element, key));
  } else {
    setting.apply(config,
                  setting.kind == kPath ? (folder / text_of(value, key)).string() : text_of(value, key));
  }
}

}  // namespace

std::span<const Setting> agent_settings() { return kSettings; }

AgentConfig AgentConfig::defaults() {
  AgentConfig config;
  std::array<char, 256> host{};
  if (gethostname(host.data(), host.size() - 1) == 0) config.node.name = host.data();
  if (const char* home = std::getenv("HOME")) config.state_dir = fmt::format("{}/.local/state/hearsay", home);
  return config;
}

void apply_config_file(AgentConfig& config, const std::string& path) {
  const Json file = read_toml(path, "the config file");
  try {
    for (const auto& [key, value] : file.items()) {
      const auto* setting = std::ranges::find(kSettings, column_key(key), key_of);
      if (setting == kSettings.end()) {
        std::vector<std::string> keys;
        std::ranges::transform(kSettings, std::back_inserter(keys), key_of);
        throw InputError(fmt::format("unknown setting {}; the settings are {}", quote(key), join(keys)));
      }
      apply_setting(config, *setting, value, std::filesystem::path(path).parent_path());
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", printable(path), error.what()));
  }
}

std::string read_token(const std::string& path) {
  constexpr std::size_t kShortest = 16;
  std::string token(trim(read_whole_file(path, "the token file")));
  if (token.size() < kShortest || !is_name(token)) {
    throw InputError(
        fmt::format("{} must hold one line of {} to {} characters; 'hearsay keygen > FILE' makes one",
                    printable(path), kShortest, limits::kNameBytes));
  }
  return token;
}

}  // namespace hearsay
