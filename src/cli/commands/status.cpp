#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/output.hpp"

namespace hearsay::cli {
namespace {

void show(const Json& status) {
  const double uptime = status.value("uptime_s", 0.0);
  Json rejected = Json::object();
  for (const auto& reason : status.at("rejected").items()) {
    if (reason.value() != 0) rejected[reason.key()] = reason.value();
  }
  std::vector<std::string> skips;
  const Json skipped = status.value("skipped_rows", Json::object());
  for (const auto& watch : skipped.items()) {
    skips.push_back(fmt::format("{} by {} ({})", plain(watch.value(), "rows"), printable(watch.key()),
                                plain(watch.value(), "reason")));
  }
  std::vector<std::string> targets;
  for (const Json& target : status.at("alerts").at("targets")) {
    targets.push_back(fmt::format("{} at {} ({})", plain(target, "kind"), plain(target, "server"),
                                  target.contains("error") ? "FAILING: " + plain(target, "error")
                                                           : plain(target, "delivered") + " requests taken"));
  }
  const bool joined = status.value("joined", false);
  print_table(
      {{"name", plain(status, "name")},
       {"id", fmt::format("{}, incarnation {}", plain(status, "id"), plain(status, "incarnation"))},
       {"address",
        plain(status, "address") + (status.value("encrypted", false) ? ", encrypted" : ", no key")},
       {"labels", plain(status, "labels")},
       {"up for", fmt::format("{:.0f}s, profile {}", uptime, plain(status, "profile"))},
       {"fleet", joined ? describe_coverage(status.at("coverage")) + " in reach" : "not joined yet"},
       {"parent", status.at("parent").is_null() ? "none: this node is the root" : plain(status, "parent")},
       {"children", plain(status, "children")},
       {"neighbours", plain(status, "neighbours")},
       {"alerts to", join(targets)},
       {"statsd", plain(status, "statsd")},
       {"series",
        fmt::format("{} of {}", plain(status.at("series"), "held"), plain(status.at("series"), "limit"))},
       {"accepted", plain(status, "accepted")},
       {"rejected", rejected.empty() ? "nothing" : plain(rejected)},
       {"skipped rows", join(skips)},
       {"NOT SAVED", plain(status, "storage_error")}});

  const auto line = [&](const std::string& name, const std::string& messages, double bytes) {
    return std::vector{name, messages, format_bytes(bytes),
                       format_bytes(bytes / std::max(uptime, 1.0)) + "/s"};
  };
  Lines lines{{"SENT FOR", "MESSAGES", "BYTES", "RATE"}};
  for (const auto& purpose : status.at("sent").items()) {
    lines.push_back(
        line(purpose.key(), plain(purpose.value(), "messages"), purpose.value().value("bytes", 0.0)));
  }
  lines.push_back(line("all", "", status.value("sent_bytes", 0.0)));
  lines.push_back(line("(received)", "", status.value("received_bytes", 0.0)));
  fmt::print("\n");
  print_table(lines);
  fmt::print("\nAt this rate, {} in 30 days, sent and received together.{}\n",
             format_bytes(status.value("monthly_bytes", 0.0)),
             uptime < 3600 ? " An agent's first hour costs more than later ones." : "");
}

}  // namespace

Command status_command() {
  return {.name = "status",
          .help = "Show one agent's neighbours, traffic and rejected input",
          .options = Client::options(),
          .run = [](const Arguments& arguments) { return Client(arguments).get("/v1/status"); },
          .show = show};
}

}  // namespace hearsay::cli
