#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "agent/config.hpp"

namespace hearsay {
namespace {

using enum Setting::Kind;
using Config = AgentConfig;
using Text = const std::string&;

void add_gossip(Config& config, Text value) {
  const std::size_t comma = value.find(',');
  config.gossiped.push_back(
      {.stream = value.substr(0, comma),
       .column = comma == std::string::npos ? kValueColumn : column_key(value.substr(comma + 1))});
}

void set_profile(Config& config, Text value) {
  const FingerUpkeep upkeep = config.node.profile.finger_upkeep;
  config.node.profile = profile_named(value);
  config.node.profile.finger_upkeep = upkeep;
  config.profile = value;
}

// NATS's own tools take several servers with commas between them.
void add_nats(Config& config, Text value) {
  constexpr std::uint16_t kPort = 4222;
  for (std::size_t start = 0; start <= value.size();) {
    const std::size_t end =
        std::min({value.size(), value.find(",nats://", start), value.find(",tls://", start)});
    config.nats.servers.push_back(
        http::Url::parse(value.substr(start, end - start), {{"nats", kPort}, {"tls", kPort}}, "--nats"));
    start = end + 1;
  }
}

void set_subject(Config& config, Text value) {
  if (!is_name(value) || value.find_first_of(" *>") != std::string::npos ||
      ("." + value + ".").find("..") != std::string::npos)
    throw InputError(fmt::format("{} is not a NATS subject, such as hearsay.production", quote(value)));
  config.nats.subject = value;
}

void add_alert_label(Config& config, Text value) {
  const auto [label, text] = parse_assignment(value, "an alert's label");
  const auto is_plain = [](unsigned char c) { return c < 128 && (std::isalnum(c) != 0 || c == '_'); };
  if (label.empty() || !std::ranges::all_of(label, is_plain) || std::isalpha(label.front()) == 0)
    throw InputError(
        fmt::format("an alert's label is a letter and then letters, digits or _, not {}", quote(label)));
  if (std::ranges::count(std::array{"alertname", "kind", "watch", "group"}, label) > 0)
    throw InputError(fmt::format("hearsay sets an alert's label {} itself", quote(label)));
  check_name(text, "a label's value");
  config.alert_labels[label] = text;
}

void set_least_coverage(Config& config, Text value) {
  const bool is_percent = value.ends_with('%');
  const double share = parse_number(value.substr(0, value.size() - (is_percent ? 1 : 0))).value_or(-1) /
                       (is_percent ? 100 : 1);
  if (share < 0 || share > 1)
    throw InputError(fmt::format("the least coverage is a share, such as 0.9 or 90%, not {}", quote(value)));
  config.thresholds.least_coverage = share;
}

// clang-format off
constexpr auto kFixed = std::to_array<Setting>({
    {"name", "NAME", "This node's name in the fleet (default: the host name)", kText,
     [](Config& config, Text value) { config.node.name = value; }},
    {"bind", "HOST:PORT", "UDP address for peers (default: 0.0.0.0:7450 with a key, else 127.0.0.1:7450)", kText,
     [](Config& config, Text value) { config.bind = parse_host_port(value, kDefaultPeerPort); }},
    {"http", "HOST:PORT", "Address of the HTTP API and the web page (default: 127.0.0.1:7451)", kText,
     [](Config& config, Text value) { config.http = parse_host_port(value, kDefaultHttpPort); }},
    {"state-dir", "DIR", "Folder for this node's id, rules and peers (default: ~/.local/state/hearsay)", kPath,
     [](Config& config, Text value) { config.state_dir = value; }},
    {"key-file", "FILE", "The fleet key, from 'hearsay keygen'; needed beyond loopback", kSecretPath,
     [](Config& config, Text value) { config.node.key = read_key(value); }},
    {"label", "KEY=VALUE", "A label for this node and all its rows; may be repeated", kPairs,
     [](Config& config, Text value) {
       auto [label, text] = parse_assignment(value, "a label");
       config.node.labels[label] = std::move(text);
     }},
    {"profile", "NAME", "Timers for the kind of network: lan (the default), wan or metered", kText, set_profile},
    {"finger-upkeep", "NAME", "adaptive (the default), fixed or log-squared", kText,
     [](Config& config, Text value) { config.node.profile.finger_upkeep = finger_upkeep_named(value); }},
    {"decline-children", "", "Relay for other nodes only when they have nowhere else to go", kSwitch,
     [](Config& config, Text value) { config.node.declines_children = value == "true"; }},
    {"retire-after", "DURATION", "Retire peers that stay failed this long (default: never)", kText,
     [](Config& config, Text value) { config.node.retire_after = parse_duration(value); }},
    {"statsd", "HOST:PORT", "Take StatsD and DogStatsD on this UDP address, such as 127.0.0.1:8125", kText,
     [](Config& config, Text value) { config.statsd = parse_host_port(value, kDefaultStatsdPort); }},
    {"statsd-dialect", "NAME", "dogstatsd (the default): the gauge -4 is a value; statsd: it is a change", kText,
     [](Config& config, Text value) {
       config.statsd_dialect = static_cast<ingest::Dialect>(parse_choice(value, "the dialect", {"dogstatsd", "statsd"}));
     }},
    {"max-series", "N", "The most series to keep, half of them in any one stream (default: 20000)", kNumber,
     [](Config& config, Text value) { config.node.most_series = parse_whole(value, "--max-series", 2, 10'000'000); }},
    {"gossip", "STREAM[,COLUMN]", "Have the fleet gossip this stream, for '--via gossip'; may be repeated", kList,
     add_gossip},
    {"gossip-window", "DURATION", "The window of the gossiped streams (default: 5m)", kText,
     [](Config& config, Text value) { config.gossip_window = parse_duration(value); }},
    {"gossip-mode", "NAME", "push-pull (the default), push or pull", kText,
     [](Config& config, Text value) { config.node.gossip_mode = gossip_mode_named(value); }},
    {"nats", "URL", "Talk to peers through this nats:// or tls:// server, not by UDP; may be repeated", kList, add_nats},
    {"nats-subject", "PREFIX", "Each fleet on a cluster needs its own (default: hearsay)", kText, set_subject},
    {"nats-credentials-file", "FILE", "A NATS user's .creds file", kSecretPath,
     [](Config& config, Text value) { config.nats.credentials_file = value; }},
    {"nats-cert-file", "FILE", "A PEM certificate to show to NATS", kPath,
     [](Config& config, Text value) { config.nats.certificate_file = value; }},
    {"nats-key-file", "FILE", "Its key", kSecretPath, [](Config& config, Text value) { config.nats.key_file = value; }},
});

// AgentConfig::reload copies what these set.
constexpr auto kReloaded = std::to_array<Setting>({
    {"join", "HOST:PORT", "Address or DNS name of an agent in the fleet; may be repeated", kList,
     [](Config& config, Text value) { config.join.push_back(parse_host_port(value, kDefaultPeerPort)); }},
    {"leave-on-stop", "", "On SIGTERM, leave the fleet, so that it stops expecting this node", kSwitch,
     [](Config& config, Text value) { config.leave_on_stop = value == "true"; }},
    {"token-file", "FILE", "A secret that lets HTTP clients read and write; a token is needed beyond loopback",
     kSecretPath, [](Config& config, Text value) { config.token = read_token(value); }},
    {"read-token-file", "FILE", "A secret that lets them only read", kSecretPath,
     [](Config& config, Text value) { config.read_token = read_token(value); }},
    {"tls-cert-file", "FILE", "Serve HTTPS with this PEM certificate", kPath,
     [](Config& config, Text value) { config.tls_certificate_file = value; }},
    {"tls-key-file", "FILE", "Its key", kSecretPath, [](Config& config, Text value) { config.tls_key_file = value; }},
    {"ca-file", "FILE", "PEM certificates to trust for alerts and NATS (default: the system's)", kPath,
     [](Config& config, Text value) { config.authority_file = value; }},
    {"alertmanager", "URL", "Send alerts to this Alertmanager; repeat it for each one of a cluster", kList,
     [](Config& config, Text value) { config.alertmanagers.push_back(http::Url::of_web(value, "--alertmanager")); }},
    {"webhook", "URL", "Post each alert here when it fires and when it resolves; may be repeated", kList,
     [](Config& config, Text value) { config.webhooks.push_back(http::Url::of_web(value, "--webhook")); }},
    {"alert-label", "KEY=VALUE", "A label for every alert, the same on every sender; may be repeated", kPairs,
     add_alert_label},
    {"min-coverage", "SHARE", "Alert when less of the fleet is in reach (default: 0.9)", kNumber, set_least_coverage},
    {"alert-after", "DURATION", "How long low coverage or no data lasts before it alerts (default: 1m)", kText,
     [](Config& config, Text value) { config.thresholds.silence = parse_duration(value); }},
});
// clang-format on

}  // namespace

std::vector<Setting> agent_settings() {
  std::vector<Setting> all(kFixed.begin(), kFixed.end());
  all.insert(all.end(), kReloaded.begin(), kReloaded.end());
  return all;
}

bool needs_restart(const Setting& setting) {
  return std::ranges::count(kFixed, setting.name, &Setting::name) > 0;
}

}  // namespace hearsay
