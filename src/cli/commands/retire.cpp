#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/output.hpp"

namespace hearsay::cli {

Command retire_command() {
  return {.name = "retire",
          .help = "Stop expecting a failed node that will not come back",
          .options = Options{{"NODE", "", "Its name or id", Option::Kind::kRequired}} + Client::options(),
          .run =
              [](const Arguments& arguments) {
                return Client(arguments).request("POST",
                                                 path_of("members", arguments.text("NODE")) + "/retire");
              },
          .show =
              [](const Json& member) {
                fmt::print("{} is retired, and no longer expected\n", plain(member, "name"));
              }};
}

}  // namespace hearsay::cli
