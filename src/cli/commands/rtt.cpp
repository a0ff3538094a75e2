#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/output.hpp"

namespace hearsay::cli {
namespace {

void show(const Json& path) {
  const std::string estimate =
      fmt::format("{:.4g} ± {:.2g} ms", path.value("estimate_ms", 0.0), path.value("error_ms", 0.0));
  fmt::print("{} to {}: {}\n", plain(path, "from"), plain(path, "to"),
             path.value("verified", false) ? fmt::format("{:.4g} ms, measured (coordinates say {})",
                                                         path.value("rtt_ms", 0.0), estimate)
                                           : estimate + ", estimated and unverified");
}

}  // namespace

Command rtt_command() {
  return {
      .name = "rtt",
      .help = "Show the round trip between two nodes, or from this agent to one",
      .options = Options{{"NODE", "", "One node's name, or two", Option::Kind::kMany}} + Client::options(),
      .run = [](const Arguments& arguments) { return Client(arguments).ask("/v1/rtt", arguments, {"NODE"}); },
      .show = show};
}

}  // namespace hearsay::cli
