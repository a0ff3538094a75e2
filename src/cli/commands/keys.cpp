#include <fmt/core.h>

#include <filesystem>

#include "agent/config.hpp"
#include "cli/client.hpp"
#include "cli/output.hpp"

namespace hearsay::cli {
namespace {

std::string path_of_key(const Arguments& arguments) {
  const std::string given = arguments.text("KEY");
  const bool is_id = given.size() == wire::Key::kFingerprintLength &&
                     given.find_first_not_of("0123456789abcdef") == std::string::npos;
  return path_of("keys", is_id ? given : read_key(given).fingerprint());
}

Json install(const Arguments& arguments) {
  const Client client(arguments);
  const wire::Key key = read_key(arguments.text("FILE"));
  if (!client.is_private())
    throw InputError(
        "the key would cross the network in the clear; use an agent on this machine, or https://");
  return client.request("POST", "/v1/keys", key.to_text());
}

void show(const Json& result) {
  Lines lines{{"KEY", "STATE"}};
  for (const Json& key : result.at("keys"))
    lines.push_back({plain(key, "id"), key.value("in_use", false) ? "in use" : "accepted"});
  print_table(lines);
  fmt::print("\nThese keys are on {}\n", describe_spread(result.at("coverage")));
}

}  // namespace

std::vector<Command> key_commands() {
  const Options client = Client::options();
  const Options key{{"KEY", "", "Its id, as 'keys list' shows it, or its file", Option::Kind::kRequired}};
  return {
      {"keys list", "List the fleet's keys by id, and count the nodes that have them", client,
       [](const Arguments& arguments) { return Client(arguments).get("/v1/keys"); }, show},
      {"keys install", "Have every node accept a new key",
       Options{{"FILE", "", "From 'hearsay keygen', or - for standard input", Option::Kind::kRequired}} +
           client,
       install, show},
      {"keys use", "Have every node encrypt with an installed key", key + client,
       [](const Arguments& arguments) {
         return Client(arguments).request("POST", path_of_key(arguments) + "/use");
       },
       show},
      {"keys remove", "Have every node refuse a key that is no longer in use",
       key +
           Options{
               {"--force", "", "Even though some nodes are away, and may need it", Option::Kind::kSwitch}} +
           client,
       [](const Arguments& arguments) {
         return Client(arguments).request(
             "DELETE", path_of_key(arguments) + (arguments.has("--force") ? "?force=true" : ""));
       },
       show},
  };
}

}  // namespace hearsay::cli
