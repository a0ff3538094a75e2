#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/output.hpp"

namespace hearsay::cli {
namespace {

void show(const Json& result) {
  Lines lines{{"NODE", "ESTIMATED MS", "±"}};
  for (const Json& node : result.at("nodes"))
    lines.push_back({plain(node, "node"), fmt::format("{:.4g}", node.value("rtt_ms", 0.0)),
                     fmt::format("{:.2g}", node.value("error_ms", 0.0))});
  lines.size() > 1 ? print_table(lines) : fmt::print("No other node matches.\n");
  fmt::print("\n{} answered\n", describe_coverage(result.at("coverage")));
}

}  // namespace

Command nearest_command() {
  return {
      .name = "nearest",
      .help = "List the live nodes nearest to this agent, by their coordinates",
      .options = Options{{"-n", "N", "How many (default: 10)"}, where_option("nodes")} + Client::options(),
      .run =
          [](const Arguments& arguments) {
            return Client(arguments).ask("/v1/nearest", arguments, {"-n", "--where"});
          },
      .show = show};
}

}  // namespace hearsay::cli
