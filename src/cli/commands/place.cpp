#include <fmt/core.h>

#include <algorithm>

#include "cli/client.hpp"
#include "cli/output.hpp"

namespace hearsay::cli {
namespace {

Json run(const Arguments& arguments) {
  return Client(arguments).ask("/v1/placement", arguments,
                               {"--replicas", "--key", "--distinct", "--where", "--within"});
}

void show(const Json& result) {
  Lines lines{{"NODE", "SITE", "ADDRESS"}};
  for (const Json& replica : result.at("replicas"))
    lines.push_back({plain(replica, "node"), plain(replica, "site"), plain(replica, "address")});
  print_table(lines);
  std::vector<double> round_trips;
  for (const Json& path : result.at("paths")) round_trips.push_back(path.at("rtt_ms"));
  fmt::print("\n{} answered", describe_coverage(result.at("coverage")));
  if (!round_trips.empty())
    fmt::print("; the replicas reach each other in {:.3g} to {:.3g} ms", std::ranges::min(round_trips),
               std::ranges::max(round_trips));
  fmt::print("\n");
}

}  // namespace

Command place_command() {
  const Options own{{"--replicas", "K", "How many nodes to choose", Option::Kind::kRequired},
                    {"--key", "KEY", "Spread different keys over each site's nodes"},
                    {"--distinct", "LABEL", "No two may have the same value of this label, such as rack"},
                    where_option("nodes"),
                    within_option()};
  return {.name = "place",
          .help = "Choose live nodes for replicas: in different sites, far apart, and not on outliers",
          .options = own + Client::options(),
          .run = run,
          .show = show};
}

}  // namespace hearsay::cli
