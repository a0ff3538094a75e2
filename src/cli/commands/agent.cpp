#include "agent/agent.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/transport/transport.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"

namespace hearsay::cli {
namespace {

std::string flag_of(const Setting& setting) { return fmt::format("--{}", setting.name); }

AgentConfig read_config(const Arguments& arguments) {
  AgentConfig config = AgentConfig::defaults();
  config.version = HEARSAY_VERSION;
  for (const char* name : {"FILE", "--config"}) {
    if (arguments.has(name)) apply_config_file(config, arguments.text(name));
  }
  for (const Setting& setting : agent_settings()) {
    for (const std::string& value : arguments.all(flag_of(setting))) config.set(setting, value);
  }
  return config;
}

Json run(const Arguments& arguments) {
  run_agent([&] { return read_config(arguments); },
            [&](const Listening& listening) {
              if (!arguments.has("--json")) return;
              fmt::print("{}\n",
                         dump({{"name", listening.name},
                               {"bind", to_string(listening.peers)},
                               {"http", to_string(listening.http)},
                               {"statsd", listening.statsd ? Json(to_string(*listening.statsd)) : Json()}}));
              std::ignore = std::fflush(stdout);
            });
  return {};
}

Options settings() {
  Options options{
      {"--config", "FILE", "A TOML file of these settings; flags override it, and add to its lists"}};
  for (const Setting& setting : agent_settings()) {
    Option option{flag_of(setting), std::string(setting.placeholder), std::string(setting.help)};
    if (setting.kind == Setting::Kind::kList || setting.kind == Setting::Kind::kPairs)
      option.kind = Option::Kind::kMany;
    if (setting.kind == Setting::Kind::kSwitch) option.kind = Option::Kind::kSwitch;
    options.push_back(option);
  }
  return options;
}

}  // namespace

Command agent_command() {
  return {.name = "agent", .help = "Run this machine's node of the fleet", .options = settings(), .run = run};
}

Command check_config_command() {
  return {.name = "check-config",
          .help = "Check an agent's settings and the files that they name, and start nothing",
          .options = Options{{"FILE", "", "The same as --config"}} + settings(),
          .run =
              [](const Arguments& arguments) {
                if (std::ranges::all_of(arguments.values, [](const auto& given) {
                      return given.first == "--json" || given.second.empty();
                    }))
                  throw InputError("give the config file to check, or the agent's flags");
                const AgentConfig config = read_config(arguments);
                const std::vector<std::string> warnings = check_config(config);
                check_nats(config);
                for (const std::string& warning : warnings) warn(warning);
                return Json{{"valid", true}, {"warnings", warnings}};
              },
          .show = [](const Json& /*result*/) { fmt::print("The settings are valid.\n"); }};
}

}  // namespace hearsay::cli
