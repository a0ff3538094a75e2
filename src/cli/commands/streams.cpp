#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/output.hpp"
#include "core/time.hpp"

namespace hearsay::cli {
namespace {

void show(const Json& result) {
  Lines lines{{"NAME", "TYPE", "NODES", "SERIES", "IDLE", "COLUMNS", "LABELS"}};
  for (const Json& stream : result.at("streams")) {
    lines.push_back({plain(stream, "name"), stream.at("types").empty() ? "rows" : plain(stream, "types"),
                     plain(stream, "nodes"),
                     plain(stream, "series") + (stream.value("overflow", false) ? ", over the limit" : ""),
                     format_duration(1s * stream.value("idle_s", 0)), plain(stream, "columns"),
                     plain(stream, "labels")});
  }
  lines.size() > 1 ? print_table(lines) : fmt::print("No stream has had rows in the last hour.\n");
  if (result.value("more", false)) fmt::print("... and more; give a prefix to narrow the list\n");
  fmt::print("\n{} answered\n", describe_coverage(result.at("coverage")));
}

}  // namespace

Command streams_command() {
  return {.name = "streams",
          .help = "List the streams that the fleet has had rows for in the last hour",
          .options = Options{{"PREFIX", "", "Only those whose names start with this"}} + Client::options(),
          .run =
              [](const Arguments& arguments) {
                return Client(arguments).ask("/v1/streams", arguments, {"PREFIX"});
              },
          .show = show};
}

}  // namespace hearsay::cli
