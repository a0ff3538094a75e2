#include "agent/api/places.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "agent/api/views.hpp"
#include "json/distribution_json.hpp"

namespace hearsay::api {
namespace {

double to_microsecond(double milliseconds) { return std::round(milliseconds * 1000) / 1000; }

std::optional<double> theta_of(const http::Target& target) {
  if (target.one("within").empty()) return std::nullopt;
  return 1000 * seconds(parse_duration(target.one("within")));
}

Json view(const Distance& distance) {
  return {{"from", distance.from},
          {"to", distance.to},
          {"rtt_ms", to_microsecond(distance.measured.value_or(distance.estimate))},
          {"source", distance.measured ? "measured" : "estimated"},
          {"verified", distance.measured.has_value()},
          {"estimate_ms", to_microsecond(distance.estimate)},
          {"error_ms", to_microsecond(distance.error)}};
}

Json view(const std::vector<Distance>& distances) {
  Json list = Json::array();
  for (const Distance& distance : distances) list.push_back(view(distance));
  return list;
}

Json finish(Json json, std::vector<std::string> warnings, std::size_t unsettled, const Coverage& coverage) {
  if (unsettled > 0) {
    warnings.push_back(
        fmt::format("the coordinates of {} are still settling, so this may change; ask again in a minute",
                    count_of(unsettled, "node")));
  }
  json["warnings"] = warnings;
  json["coverage"] = hearsay::view(coverage);
  return json;
}

Json names_of(const std::vector<std::size_t>& parts, const std::vector<wire::Located>& nodes) {
  std::multiset<std::string> names;
  for (const std::size_t part : parts) {
    if (!nodes.empty()) names.insert(nodes[part].peer.name);
  }
  return names;
}

Json view(const Site& site, const Geography& geography) {
  Json json{{"name", site.name},
            {"weight", site.nodes / geography.map.nodes},
            {"nodes", write_weight(std::round(site.nodes))},
            {"members", names_of(site.parts, geography.nodes)},
            {"rtt_ms", Json::object()}};
  for (const Site& other : geography.map.sites) {
    if (&other != &site && json["rtt_ms"].size() < limits::kListedNames)
      json["rtt_ms"][other.name] = to_microsecond(predict_round_trip(site.centre, other.centre));
  }
  if (geography.nodes.empty()) return json;
  Labels shared = geography.nodes[site.parts.front()].peer.labels;
  double error = 0;
  for (const std::size_t part : site.parts) {
    const wire::Located& node = geography.nodes[part];
    std::erase_if(shared,
                  [&](const auto& label) { return label_in(node.peer.labels, label.first) != label.second; });
    error += 1000 * seconds(node.usual_miss) / site.nodes;
  }
  json.update({{"labels", shared}, {"error_ms", to_microsecond(error)}});
  return json;
}

Json view(const Geography& geography) {
  Json sites = Json::array();
  for (const Site& site : geography.map.sites) sites.push_back(view(site, geography));
  std::vector<std::string> warnings;
  if (geography.nodes.size() == limits::kListedMembers)
    warnings.push_back(fmt::format("these are the sites of a sample of {} nodes", limits::kListedMembers));
  return finish({{"sites", sites},
                 {"outliers", names_of(geography.map.outliers, geography.nodes)},
                 {"own_site", geography.own_site.empty() ? Json() : Json(geography.own_site)},
                 {"within_ms", to_microsecond(geography.map.theta)}},
                warnings, count_unsettled(geography.nodes), geography.coverage);
}

Json view(const Placement& placement) {
  Json replicas = Json::array();
  std::set<std::string> sites;
  std::vector<std::string> warnings;
  for (const auto& [peer, site] : placement.replicas) {
    replicas.push_back({{"node", peer.name},
                        {"site", site.empty() ? Json() : Json(site)},
                        {"address", to_string(peer.contact.address)}});
    site.empty() ? warnings.push_back(
                       fmt::format("{} is an outlier, chosen for lack of other nodes", quote(peer.name)))
                 : void(sites.insert(site));
  }
  if (sites.size() + warnings.size() < replicas.size()) {
    warnings.push_back(fmt::format("there {} only {} for {} replicas, so they share, as evenly as they can",
                                   sites.size() == 1 ? "is" : "are", count_of(sites.size(), "site"),
                                   replicas.size()));
  }
  for (const Distance& path : placement.broken)
    warnings.push_back(fmt::format("{} and {} cannot reach each other, so they are not both chosen",
                                   quote(path.from), quote(path.to)));
  return finish({{"replicas", replicas}, {"paths", view(placement.distances)}}, warnings, placement.unsettled,
                placement.coverage);
}

}  // namespace

void get_round_trip(const Call& call) {
  call.target.expect_only({"node"});
  const std::vector<std::string> nodes = call.target.all("node");
  if (nodes.empty() || nodes.size() > 2) throw InputError("name one node, or two");
  call.node.places().round_trip(
      nodes.size() == 2 ? nodes.front() : "", nodes.back(),
      call.reply.with<DistanceList>([](const DistanceList& list) {
        std::vector<std::string> warnings;
        if (!list.distances.front().measured)
          warnings.emplace_back("the two did not reach each other just now, so the path may not work at all");
        return finish(view(list.distances.front()), warnings, 0, list.coverage);
      }));
}

void get_nearest(const Call& call) {
  call.target.expect_only({"n", "where"});
  const std::string count = call.target.one("n");
  call.node.places().nearest(count.empty() ? 10 : parse_whole(count, "-n", 1, limits::kListedMembers),
                             call.target.filters(),
                             call.reply.with<DistanceList>([](const DistanceList& list) {
                               Json nodes = Json::array();
                               for (const Distance& distance : list.distances) {
                                 nodes.push_back({{"node", distance.to},
                                                  {"rtt_ms", to_microsecond(distance.estimate)},
                                                  {"error_ms", to_microsecond(distance.error)}});
                               }
                               return finish({{"nodes", nodes}}, {}, list.unsettled, list.coverage);
                             }));
}

void get_sites(const Call& call) {
  call.target.expect_only({"within", "via"});
  const auto done = call.reply.with<Geography>([](const Geography& geography) { return view(geography); });
  call.target.is_via_gossip() ? call.node.places().gossiped_sites(theta_of(call.target), done)
                              : call.node.places().sites(theta_of(call.target), done);
}

void get_coordinates(const Call& call) {
  call.target.expect_only({"within"});
  call.node.places().sites(theta_of(call.target), call.reply.with<Geography>([](const Geography& geography) {
    Json nodes = Json::array();
    for (const wire::Located& node : geography.nodes) {
      const Coordinate coordinate = node.location.coordinate();
      nodes.push_back({{"node", node.peer.name},
                       {"site", nullptr},
                       {"position", coordinate.position},
                       {"height", coordinate.height}});
    }
    for (const Site& site : geography.map.sites) {
      for (const std::size_t part : site.parts) nodes[part]["site"] = site.name;
    }
    return finish({{"nodes", nodes}}, {}, count_unsettled(geography.nodes), geography.coverage);
  }));
}

void get_placement(const Call& call) {
  const http::Target& target = call.target;
  target.expect_only({"replicas", "key", "distinct", "where", "within"});
  const Wish wish{
      .replicas = parse_whole(target.one("replicas"), "the number of replicas", 1, limits::kReplicas),
      .key = target.one("key"),
      .distinct = column_key(target.one("distinct")),
      .where = target.filters()};
  call.node.places().place(wish, theta_of(target), call.reply.with<Placement>([](const Placement& placement) {
    return view(placement);
  }));
}

}  // namespace hearsay::api
