#include <fmt/core.h>

#include <ranges>
#include <set>

#include "cli/command.hpp"

// The man page and the shell's completion, both made from the table of commands.
namespace hearsay::cli {
namespace {

std::string roff(const std::string& text) {
  std::string escaped = "\\&";
  for (const char c : text) escaped += c == '-' ? "\\-" : std::string(1, c);
  return escaped;
}

void print_manual() {
  fmt::print(R"(.TH HEARSAY 1 "" "hearsay {}" "User Commands"
.SH NAME
hearsay \- statistics about a fleet of machines, with no central server
.SH SYNOPSIS
.B hearsay
.I command
.RI [ options ]
.SH DESCRIPTION
One agent runs on each machine, and any of them answers for the whole fleet.
Commands print for people, or one JSON document with
.BR \-\-json .
The exit status is 0 when done, 1 for a failure at run time, and 2 for bad usage or input.
.SH COMMANDS
)",
             HEARSAY_VERSION);
  for (const Command& command : all_commands()) {
    fmt::print(".SS {}\n{}.\n", roff(command.name), roff(command.help));
    for (const Option& option : command.options)
      fmt::print(".TP\n\\fB{}\\fR {}\n{}\n", roff(option.name), roff(option.placeholder), roff(option.help));
  }
  fmt::print(
      ".SH FILES\n.TP\n/etc/hearsay/hearsay.toml\nThe service's settings.\n"
      ".TP\n/usr/share/doc/hearsay/\nThe manual.\n");
}

void print_completion(bool for_zsh) {
  std::map<std::string, std::set<std::string>> followers;
  for (const Command& command : all_commands()) {
    const std::size_t space = command.name.find(' ');
    followers[""].insert(command.name.substr(0, space));
    if (space != std::string::npos)
      followers[command.name.substr(0, space)].insert(command.name.substr(space + 1));
    std::set<std::string>& flags = followers[command.name] = {"--help", "--json"};
    for (const Option& option : command.options) {
      if (option.name.starts_with('-')) flags.insert(option.name);
    }
  }
  if (for_zsh) fmt::print("autoload -U bashcompinit && bashcompinit\n");
  fmt::print(
      "_hearsay() {{\n  local choices word=${{COMP_WORDS[COMP_CWORD]}}\n  case "
      "\"${{COMP_WORDS[*]:1:COMP_CWORD-1}} \" in\n");
  // Longer names come first, and flags are offered only after a dash, so that files complete otherwise.
  for (const auto& [words, choices] : std::views::reverse(followers)) {
    const bool are_flags = choices.contains("--help");
    fmt::print("    '{} '{}) {}choices='{}' ;;\n", words, are_flags ? "*" : "",
               are_flags ? "[[ $word == -* ]] && " : "", join({choices.begin(), choices.end()}, " "));
  }
  fmt::print(
      "  esac\n  COMPREPLY=($(compgen -W \"$choices\" -- \"$word\"))\n}}\ncomplete -o default -F _hearsay "
      "hearsay\n");
}

}  // namespace

std::vector<Command> reference_commands() {
  return {{.name = "completion",
           .help = "Print a script that completes commands and flags",
           .options = {{"SHELL", "", "bash (the default) or zsh"}},
           .run =
               [](const Arguments& arguments) {
                 print_completion(arguments.choice("SHELL", {"bash", "zsh"}) == 1);
                 return Json();
               }},
          {.name = "man", .help = "Print the man page", .run = [](const Arguments& /*arguments*/) {
             print_manual();
             return Json();
           }}};
}

}  // namespace hearsay::cli
