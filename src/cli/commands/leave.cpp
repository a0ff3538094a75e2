#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/output.hpp"

namespace hearsay::cli {

Command leave_command() {
  return {.name = "leave",
          .help = "Stop an agent for good, so that the fleet no longer expects it",
          .options = Client::options(),
          .run = [](const Arguments& arguments) { return Client(arguments).request("POST", "/v1/leave"); },
          .show =
              [](const Json& member) {
                fmt::print("{} has left the fleet, and its agent is stopping\n", plain(member, "name"));
              }};
}

}  // namespace hearsay::cli
