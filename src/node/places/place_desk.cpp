#include "node/places/place_desk.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/limits.hpp"
#include "node/places/site_names.hpp"

namespace hearsay {
namespace {

constexpr Duration kGossipKept = 1min;
constexpr std::size_t kMostShunned = 8;

Distance distance_between(const wire::Located& from, const wire::Located& to) {
  return {from.peer.name, to.peer.name,
          predict_round_trip(from.location.coordinate(), to.location.coordinate()),
          1000 * seconds(std::max(from.usual_miss, to.usual_miss))};
}

std::string shortfall(const Wish& wish, std::size_t placed, const std::vector<Distance>& broken) {
  std::string text = fmt::format("there is room for {}, not {}", count_of(placed, "replica"), wish.replicas);
  text += wish.where.empty() ? ", among the live nodes" : ", among the live nodes that pass the filters";
  if (!wish.distinct.empty())
    text += fmt::format(", with different values of the label {}", quote(wish.distinct));
  if (!broken.empty())
    text += fmt::format("; {} and {} cannot reach each other", quote(broken.back().from),
                        quote(broken.back().to));
  return text;
}

}  // namespace

std::size_t count_unsettled(std::span<const wire::Located> nodes) {
  if (nodes.size() < 2) return 0;
  return std::ranges::count_if(nodes, [](const wire::Located& node) { return node.is_settling; });
}

void PlaceDesk::require_geography() const {
  if (!fleet_.overlay.peers.self().contact.address.is_inbox()) return;
  throw InputError("this fleet talks through a broker, so its round trips say nothing about where nodes are");
}

void PlaceDesk::locate(std::vector<std::string> names,
                       std::function<void(std::vector<wire::Located>, Coverage)> done) {
  require_geography();
  insistent_.ask([query = wire::LocationsQuery{std::move(names)}] { return wire::LocationsQuery(query); },
                 [](const auto& /*result*/) { return true; },
                 [this, done = std::move(done)](const Collected<wire::LocationsQuery::Answer>& result) {
                   done(result.answer.nodes, fleet_.census.coverage_of(result, result.answer.nodes.size()));
                 });
}

void PlaceDesk::ask_for_paths(const wire::PathsQuery& query, const Paths& known, Duration wait, Time deadline,
                              const std::function<void(const Paths&)>& done) {
  fleet_.collect.ask(query, wire::Purpose::kQuery, [=, this](const Collected<Paths>& result) {
    const std::size_t pairs = query.nodes.size() * (query.nodes.size() - 1) / 2;
    Paths all = result.answer;
    all.merge(known);
    if (all.round_trips.size() == pairs || fleet_.env.now() - result.age >= deadline) {
      done(all);
    } else {
      insistent_.after(std::min(wait, deadline - fleet_.env.now()),
                       [=, this] { ask_for_paths(query, all, 2 * wait, deadline, done); });
    }
  });
}

void PlaceDesk::verify(const std::vector<wire::Located>& nodes,
                       std::function<void(std::vector<Distance>)> done) {
  wire::PathsQuery query;
  std::vector<Distance> distances;
  std::vector<std::pair<NodeId, NodeId>> pairs;
  Duration longest{};
  for (const wire::Located& to : nodes) {
    for (const wire::Located& from : std::span(nodes).first(query.nodes.size())) {
      distances.push_back(distance_between(from, to));
      pairs.emplace_back(std::minmax(from.peer.contact.id, to.peer.contact.id));
      longest = std::max(longest, scaled(1ms, distances.back().estimate));
    }
    query.nodes.push_back(to.peer.contact);
  }
  const Duration wait = std::min(longest, fleet_.env.profile().settle) + 2ms;
  const Time deadline = fleet_.env.now() + fleet_.env.profile().settle +
                        std::min(8 * longest, fleet_.env.profile().collect_limit);
  ask_for_paths(query, {}, wait, deadline, [=, done = std::move(done)](const Paths& paths) mutable {
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      if (const auto found = paths.round_trips.find(pairs[i]); found != paths.round_trips.end())
        distances[i].measured = found->second;
    }
    done(distances);
  });
}

void PlaceDesk::round_trip(const std::string& from, const std::string& to, Done<DistanceList> done) {
  const std::vector names{from.empty() ? fleet_.overlay.peers.self().name : from, to};
  for (const std::string& name : names) check_name(name, "a node's name");
  locate(names, [=, this, done = std::move(done)](const std::vector<wire::Located>& found,
                                                  const Coverage& coverage) {
    std::vector<wire::Located> ends;
    for (const std::string& name : names) {
      const auto name_of = [](const wire::Located& node) { return node.peer.name; };
      if (const auto count = std::ranges::count(found, name, name_of); count != 1) {
        done(NotFound(fmt::format("{} named {}; 'hearsay members' lists the nodes",
                                  count == 0 ? "no live node is" : "several live nodes are", quote(name))));
        return;
      }
      ends.push_back(*std::ranges::find(found, name, name_of));
    }
    if (names.front() == names.back()) {
      done(DistanceList{{{.from = to, .to = to, .measured = 0}}, coverage});
      return;
    }
    verify(ends,
           [=](std::vector<Distance> distances) { done(DistanceList{std::move(distances), coverage}); });
  });
}

void PlaceDesk::nearest(std::size_t count, const std::vector<LabelFilter>& where, Done<DistanceList> done) {
  locate({}, [=, this, done = std::move(done)](const std::vector<wire::Located>& nodes,
                                               const Coverage& coverage) {
    const wire::Located self = fleet_.surveyor.located();
    DistanceList list{.coverage = coverage, .unsettled = count_unsettled(nodes)};
    for (const wire::Located& node : nodes) {
      if (node.peer.contact.id != self.peer.contact.id && passes_all(where, node.peer.row_labels()))
        list.distances.push_back(distance_between(self, node));
    }
    std::ranges::sort(list.distances, {}, [](const Distance& one) { return std::tie(one.estimate, one.to); });
    list.distances.resize(std::min(count, list.distances.size()));
    done(std::move(list));
  });
}

void PlaceDesk::sites(std::optional<double> theta, Done<Geography> done) {
  locate({}, [=, this, done = std::move(done)](std::vector<wire::Located> nodes, const Coverage& coverage) {
    std::vector<wire::Centroid> centroids;
    centroids.reserve(nodes.size());
    for (const wire::Located& node : nodes)
      centroids.push_back({node.location.spot, 1, node.peer.contact.id});
    Geography geography{
        .nodes = std::move(nodes), .map = SiteMap::of(centroids, theta), .coverage = coverage};
    name_sites(geography.map, centroids, fleet_.registry, fleet_.env.self(),
               !theta && coverage.is_majority() && fleet_.overlay.seeds.joined());
    for (const Site& site : geography.map.sites) {
      if (std::ranges::any_of(site.parts,
                              [&](std::size_t part) { return centroids[part].least == fleet_.env.self(); }))
        geography.own_site = site.name;
    }
    done(std::move(geography));
  });
}

std::optional<Geography> PlaceDesk::last_gossiped_sites(std::optional<double> theta) const {
  const auto topic = fleet_.gossip.topics().find(wire::encode_query(wire::CentroidsQuery{}));
  if (topic == fleet_.gossip.topics().end() || !topic->second.result) return std::nullopt;
  const Gossip::Result& result = *topic->second.result;
  auto centroids = std::get<wire::CentroidsQuery::Answer>(result.holding.summary.answer).centroids;
  for (wire::Centroid& centroid : centroids) centroid.weight *= result.scale();
  Geography geography{.map = SiteMap::of(centroids, theta),
                      .coverage = fleet_.gossip.coverage_of(result, result.nodes)};
  name_sites(geography.map, centroids, fleet_.registry, fleet_.env.self(), false);
  const std::vector<double> own = fleet_.surveyor.location().spot.lengths();
  double nearest = geography.map.theta;
  for (const Site& site : geography.map.sites) {
    if (const double apart = distance(own, wire::Spot::of(site.centre).lengths()); apart < nearest)
      std::tie(nearest, geography.own_site) = std::pair(apart, site.name);
  }
  return geography;
}

void PlaceDesk::gossiped_sites(std::optional<double> theta, const Done<Geography>& done) {
  require_geography();
  const Gossip::Topic& topic =
      fleet_.gossip.keep(wire::CentroidsQuery{}, GossipMode::kPushPull, fleet_.env.now() + kGossipKept);
  await_gossip(theta, fleet_.env.now() + (3 * fleet_.gossip.epoch_length(topic)), done);
}

void PlaceDesk::await_gossip(std::optional<double> theta, Time deadline, const Done<Geography>& done) {
  if (auto geography = last_gossiped_sites(theta)) {
    done(std::move(*geography));
  } else if (fleet_.env.now() >= deadline) {
    done(Failure("gossip has not finished an epoch at this agent; try again"));
  } else {
    insistent_.after(fleet_.env.profile().gossip_round, [=, this] { await_gossip(theta, deadline, done); });
  }
}

struct PlaceDesk::Search {
  Wish wish;
  Geography geography;
  Done<Placement> done;
  std::set<NodeId> shunned;
  std::vector<Distance> broken;
};

void PlaceDesk::place(const Wish& wish, std::optional<double> theta, Done<Placement> done) {
  sites(theta, [=, this, done = std::move(done)](const Outcome<Geography>& geography) {
    try_placement(std::make_shared<Search>(Search{wish, value_of(geography), done}));
  });
}

void PlaceDesk::try_placement(const std::shared_ptr<Search>& search) {
  const Geography& geography = search->geography;
  Placement placement{.broken = search->broken,
                      .unsettled = count_unsettled(geography.nodes),
                      .coverage = geography.coverage};
  std::vector<wire::Located> chosen;
  for (const Replica& replica :
       place_replicas(search->wish, geography.nodes, geography.map, search->shunned)) {
    chosen.push_back(geography.nodes[replica.node]);
    placement.replicas.push_back({chosen.back().peer, replica.site != nullptr ? replica.site->name : ""});
  }
  if (chosen.size() < search->wish.replicas || search->shunned.size() > kMostShunned) {
    search->done(
        Failure(shortfall(search->wish, std::min(chosen.size(), search->wish.replicas - 1), search->broken)));
    return;
  }
  verify(chosen, [=, this](std::vector<Distance> distances) mutable {
    // The node with the most broken paths goes, and of equals the later choice.
    std::vector<int> faults(chosen.size());
    auto distance = distances.begin();
    for (std::size_t to = 0; to < chosen.size(); ++to) {
      for (std::size_t from = 0; from < to; ++from, ++distance) {
        if (distance->measured) continue;
        ++faults[from];
        ++faults[to];
        search->broken.push_back(*distance);
      }
    }
    // Of equal greatest elements, minmax_element finds the last.
    if (const auto worst = std::ranges::minmax_element(faults).max; *worst > 0) {
      search->shunned.insert(chosen[worst - faults.begin()].peer.contact.id);
      try_placement(search);
      return;
    }
    placement.distances = std::move(distances);
    search->done(placement);
  });
}

}  // namespace hearsay
