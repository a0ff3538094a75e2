#include <fmt/core.h>

#include <map>

#include "cli/client.hpp"
#include "cli/output.hpp"

namespace hearsay::cli {
namespace {

std::string some_of(const Json& names) {
  constexpr std::size_t kShown = 6;
  if (names.size() <= kShown) return plain(names);
  return fmt::format("{} and {} more", plain(Json(Json::array_t(names.begin(), names.begin() + kShown))),
                     names.size() - kShown);
}

std::string nearest_to(const Json& site) {
  std::map<double, std::string> others;
  for (const auto& other : site.at("rtt_ms").items())
    others.emplace(other.value().get<double>(), other.key());
  if (others.empty()) return "-";
  const std::string error =
      site.contains("error_ms") ? fmt::format(" ± {:.2g}", site.value("error_ms", 0.0)) : "";
  return fmt::format("{:.3g}{} ms to {}", others.begin()->first, error, printable(others.begin()->second));
}

void show(const Json& result) {
  Lines lines{{"SITE", "NODES", "SHARE", "NEAREST OTHER", "LABELS", "MEMBERS"}};
  for (const Json& site : result.at("sites")) {
    lines.push_back({plain(site, "name") + (site.at("name") == result.at("own_site") ? " (here)" : ""),
                     plain(site, "nodes"), fmt::format("{:.0f}%", 100 * site.value("weight", 0.0)),
                     nearest_to(site), plain(site, "labels"),
                     site.at("members").empty() ? "not known by gossip" : some_of(site.at("members"))});
  }
  print_table(lines);
  if (!result.at("outliers").empty()) fmt::print("\nIn no site: {}\n", some_of(result.at("outliers")));
  fmt::print("\n{} answered; nodes within about {:.3g} ms are one site\n",
             describe_coverage(result.at("coverage")), result.value("within_ms", 0.0));
}

}  // namespace

Command sites_command() {
  return {.name = "sites",
          .help = "Show which nodes are near each other",
          .options = Options{within_option(), via_option()} + Client::options(),
          .run =
              [](const Arguments& arguments) {
                return Client(arguments).ask("/v1/sites", arguments, {"--within", "--via"});
              },
          .show = show};
}

}  // namespace hearsay::cli
