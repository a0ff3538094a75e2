#include <fmt/core.h>

#include "agent/http/message.hpp"
#include "cli/client.hpp"
#include "cli/output.hpp"

namespace hearsay::cli {

Command lookup_command() {
  return {.name = "lookup",
          .help = "Find the node that owns a key on the ring",
          .options = Options{{"KEY", "", "Any text", Option::Kind::kRequired}} + Client::options(),
          .run =
              [](const Arguments& arguments) {
                return Client(arguments).get("/v1/lookup?key=" + http::escape(arguments.text("KEY")));
              },
          .show =
              [](const Json& owner) {
                fmt::print("{} at {}, in {}\n", plain(owner, "node"), plain(owner, "address"),
                           count_of(owner.value("hops", 0U), "hop"));
              }};
}

}  // namespace hearsay::cli
