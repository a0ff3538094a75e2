#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/output.hpp"

namespace hearsay::cli {
namespace {

void show(const Json& result) {
  Lines lines{{"NAME", "ADDRESS", "STATUS", "LABELS"}};
  for (const Json& member : result.at("members")) {
    lines.push_back(
        {plain(member, "name"), plain(member, "address"), plain(member, "status"), plain(member, "labels")});
  }
  print_table(lines);
  fmt::print("\n{} answered\n", describe_coverage(result.at("coverage")));
}

}  // namespace

Command members_command() {
  return {.name = "members",
          .help = "List the fleet's nodes: alive, failed or left",
          .options = Client::options(),
          .run = [](const Arguments& arguments) { return Client(arguments).get("/v1/members"); },
          .show = show};
}

}  // namespace hearsay::cli
