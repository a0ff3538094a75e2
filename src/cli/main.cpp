#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>

#include "agent/http/url.hpp"
#include "cli/command.hpp"
#include "core/descriptor.hpp"
#include "hearsay/error.hpp"

namespace hearsay::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadInput = 2;

void declare(CLI::App& app, const Option& option, std::vector<std::string>& values) {
  if (option.kind == Option::Kind::kSwitch) {
    app.add_flag_callback(option.name, [&values] { values = {"true"}; }, option.help);
    return;
  }
  const auto store = [&values](const CLI::results_t& given) {
    values = given;
    return true;
  };
  CLI::Option* declared = app.add_option(option.name, store, option.help)->type_name(option.placeholder);
  if (option.kind == Option::Kind::kMany) declared->take_all();
  if (option.kind == Option::Kind::kMany && !option.name.starts_with('-'))
    declared->expected(0, -1)->allow_extra_args();
  if (option.kind == Option::Kind::kRequired) declared->required();
}

void execute(const Command& command, const Arguments& arguments) {
  const Json result = command.run(arguments);
  if (result.is_null()) return;
  arguments.has("--json") ? fmt::print("{}\n", dump(result, 2)) : command.show(result);
  if (std::fflush(stdout) != 0) throw Failure("cannot write the result: " + last_system_error());
}

int run(int argc, char** argv) {
  CLI::App app("Statistics about a fleet of machines, with no central server.", "hearsay");
  app.set_version_flag("--version", "hearsay " HEARSAY_VERSION);
  const std::map<std::string, CLI::App*> groups{
      {"watch", app.add_subcommand(
                    "watch", "Add, list, show, refit, remove and apply the fleet's standing questions")},
      {"keys", app.add_subcommand("keys", "Rotate the fleet's key while it runs")},
      {"fit", app.add_subcommand("fit", "Analyse a file, with no agent")}};

  Arguments arguments;
  const Command* chosen = nullptr;
  const std::vector<Command> commands = all_commands();
  for (const Command& command : commands) {
    const std::size_t space = command.name.find(' ');
    CLI::App* parent = space == std::string::npos ? &app : groups.at(command.name.substr(0, space));
    CLI::App* own =
        parent->require_subcommand(0, 1)->add_subcommand(command.name.substr(space + 1), command.help);
    own->callback([&] { chosen = &command; });
    for (const Option& option :
         command.options + Options{{"--json", "", "Print JSON", Option::Kind::kSwitch}}) {
      declare(*own, option, arguments.values[option.name]);
    }
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }
  // Any user of the machine can read a command line.
  for (char* word : std::span(argv, argc).subspan(1)) http::blot_url(word);
  if (chosen == nullptr) {
    fmt::print(stderr, "{}", app.help());
    return kBadInput;
  }
  execute(*chosen, arguments);
  return 0;
}

int report(const std::exception& error, int status) {
  std::ignore = std::fprintf(stderr, "hearsay: %s\n", error.what());
  return status;
}

}  // namespace
}  // namespace hearsay::cli

int main(int argc, char** argv) {
  namespace cli = hearsay::cli;
  try {
    return cli::run(argc, argv);
  } catch (const hearsay::InputError& error) {
    return cli::report(error, cli::kBadInput);
  } catch (const std::exception& error) {
    return cli::report(error, cli::kFailed);
  }
}
