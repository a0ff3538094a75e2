#include <fmt/core.h>

#include "agent/event_log.hpp"
#include "cli/client.hpp"
#include "cli/output.hpp"

namespace hearsay::cli {
namespace {

void show(const Json& result) {
  for (const Json& event : result.at("events"))
    fmt::print("{} {}\n", plain(event, "time"), describe_event(event));
}

Json run(const Arguments& arguments) {
  const Client client(arguments);
  Json result = client.get("/v1/events");
  while (arguments.has("--follow")) {
    if (arguments.has("--json")) {
      for (const Json& event : result.at("events")) fmt::print("{}\n", dump(event));
    } else {
      show(result);
    }
    if (std::fflush(stdout) != 0) return {};
    result = client.get(fmt::format("/v1/events?wait&after={}", plain(result, "last")));
  }
  return result;
}

}  // namespace

Command events_command() {
  const Option follow{"--follow", "", "Keep printing new events; with --json, one object a line",
                      Option::Kind::kSwitch};
  return {.name = "events",
          .help = "Show what one agent has seen: states, models, rules and neighbours",
          .options = Options{follow} + Client::options(),
          .run = run,
          .show = show};
}

}  // namespace hearsay::cli
