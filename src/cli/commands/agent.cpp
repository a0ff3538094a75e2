#include "agent/agent.hpp"

#include <fmt/core.h>

#include "cli/command.hpp"

namespace hearsay::cli {
namespace {

std::string flag_of(const Setting& setting) { return fmt::format("--{}", setting.name); }

Json run(const Arguments& arguments) {
  AgentConfig config = AgentConfig::defaults();
  if (arguments.has("--config")) apply_config_file(config, arguments.text("--config"));
  for (const Setting& setting : agent_settings()) {
    for (const std::string& value : arguments.all(flag_of(setting))) setting.apply(config, value);
  }
  run_agent(config, [&](const Listening& listening) {
    if (!arguments.has("--json")) return;
    fmt::print("{}\n", dump({{"name", config.node.name},
                             {"bind", to_string(listening.peers)},
                             {"http", to_string(listening.http)},
                             {"statsd", config.statsd ? Json(to_string(listening.statsd)) : Json()}}));
    std::ignore = std::fflush(stdout);
  });
  return {};
}

}  // namespace

Command agent_command() {
  Options options{
      {"--config", "FILE", "A TOML file of these settings; flags override it, and add to its lists"}};
  for (const Setting& setting : agent_settings()) {
    Option option{flag_of(setting), std::string(setting.placeholder), std::string(setting.help)};
    if (setting.kind == Setting::Kind::kList || setting.kind == Setting::Kind::kPairs)
      option.kind = Option::Kind::kMany;
    if (setting.kind == Setting::Kind::kSwitch) option.kind = Option::Kind::kSwitch;
    options.push_back(option);
  }
  return {.name = "agent", .help = "Run this machine's node of the fleet", .options = options, .run = run};
}

}  // namespace hearsay::cli
