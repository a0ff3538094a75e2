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

std::string key_of(const Setting& setting) {
  return column_key(setting.name) + (setting.kind == kPairs ? "s" : "");
}

std::string text_of(const Json& value, const std::string& key) {
  if (!value.is_string())
    throw InputError(fmt::format("{} takes text in quotes, not {}", key,
                                 value.is_structured() ? value.type_name() : dump(value)));
  return value.get<std::string>();
}

void apply_setting(AgentConfig& config, const Setting& setting, const Json& value,
                   const std::filesystem::path& folder) {
  const std::string key = key_of(setting);
  if (setting.kind == kSwitch) {
    if (!value.is_boolean()) throw InputError(key + " is true or false");
    config.set(setting, dump(value));
  } else if (setting.kind == kNumber && value.is_number()) {
    config.set(setting, dump(value));
  } else if (setting.kind == kPairs) {
    if (!value.is_object()) throw InputError(key + " is a table, such as { site = \"cork\" }");
    for (const auto& [label, text] : value.items()) config.set(setting, label + "=" + text_of(text, label));
  } else if (setting.kind == kList && value.is_array()) {
    for (const Json& element : value) config.set(setting, text_of(element, key));
  } else {
    config.set(setting, setting.kind == kPath || setting.kind == kSecretPath
                            ? (folder / text_of(value, key)).string()
                            : text_of(value, key));
  }
}

}  // namespace

void AgentConfig::set(const Setting& setting, const std::string& value) {
  setting.apply(*this, value);
  if (setting.kind == kSecretPath) secret_files.insert(value);
  if (needs_restart(setting)) fixed[setting.name].push_back(value);
}

std::vector<std::string> AgentConfig::reload(const AgentConfig& fresh) {
  const auto changeable = [](auto& config) {
    return std::tie(config.join, config.token, config.read_token, config.tls_certificate_file,
                    config.tls_key_file, config.authority_file, config.leave_on_stop, config.alertmanagers,
                    config.webhooks, config.alert_labels, config.thresholds, config.secret_files);
  };
  changeable(*this) = changeable(fresh);
  std::vector<std::string> stuck;
  auto wanted = fresh.fixed;
  for (const Setting& setting : agent_settings()) {
    if (fixed[setting.name] != wanted[setting.name]) stuck.push_back(key_of(setting));
  }
  return stuck;
}

HostPort AgentConfig::peer_address() const {
  return bind.value_or(HostPort{node.key ? "0.0.0.0" : "127.0.0.1", kDefaultPeerPort});
}

NodeConfig AgentConfig::node_config(const Address& address) const {
  NodeConfig whole = node;
  whole.address = address;
  whole.must_join = !join.empty() || !nats.servers.empty();
  for (wire::QuantileQuery query : gossiped) {
    query.window = gossip_window;
    StreamDesk::check(query);
    whole.gossiped.emplace_back(std::move(query));
  }
  return whole;
}

AgentConfig AgentConfig::defaults() {
  AgentConfig config;
  std::array<char, 256> host{};
  if (gethostname(host.data(), host.size() - 1) == 0) config.node.name = host.data();
  if (const char* home = std::getenv("HOME")) config.state_dir = fmt::format("{}/.local/state/hearsay", home);
  return config;
}

void apply_config_file(AgentConfig& config, const std::string& path) {
  const Json file = read_toml(path, "the config file");
  const std::vector<Setting> settings = agent_settings();
  try {
    for (const auto& [key, value] : file.items()) {
      const auto setting = std::ranges::find(settings, column_key(key), key_of);
      if (setting == settings.end()) {
        std::vector<std::string> keys;
        std::ranges::transform(settings, std::back_inserter(keys), key_of);
        throw InputError(fmt::format("unknown setting {}; the settings are {}", quote(key), join(keys)));
      }
      if (setting->placeholder == "URL" &&
          (setting->name == "webhook" || dump(value).find('@') != std::string::npos))
        config.secret_files.insert(path);
      apply_setting(config, *setting, value, std::filesystem::path(path).parent_path());
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", printable(path), error.what()));
  }
}

wire::Key read_key(const std::string& path) {
  const auto key = wire::Key::from_text(read_whole_file(path, "the key file"));
  if (!key)
    throw InputError(
        fmt::format("{} holds no fleet key; make one with 'hearsay keygen > FILE'", printable(path)));
  return *key;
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
