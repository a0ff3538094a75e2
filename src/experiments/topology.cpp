#include "experiments/topology.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "sim/fleets.hpp"
#include "sim/round_trips.hpp"

namespace hearsay::sim {
namespace {

constexpr std::uint64_t kMostNodes = 2'000'000;

// Half of each round trip. A pair that was not measured either way gets the median.
std::vector<std::vector<Duration>> read_delays(const std::string& path) {
  const RoundTrips round_trips = RoundTrips::read(path);
  std::vector<double> measured;
  for (const auto& row : round_trips.rows)
    std::ranges::copy_if(row, std::back_inserter(measured), [](double ms) { return ms > 0; });
  std::ranges::sort(measured);
  std::vector delays(round_trips.nodes(), std::vector<Duration>());
  for (std::size_t from = 0; from < delays.size(); ++from) {
    for (std::size_t to = 0; to < delays.size(); ++to) {
      const double ms = round_trips.either_way(from, to);
      delays[from].push_back(scaled(500us, std::isnan(ms) ? measured[measured.size() / 2] : ms));
    }
  }
  return delays;
}

std::vector<NodeId> falling_ids(Random& random, std::size_t count) {
  std::vector<NodeId> ids;
  while (ids.size() < count) {
    std::generate_n(std::back_inserter(ids), count - ids.size(), [&] { return NodeId{random() | 1U}; });
    std::ranges::sort(ids, std::greater());
    ids.erase(std::ranges::unique(ids).begin(), ids.end());
  }
  return ids;
}

// For each place in the rising ids, the places of its Chord fingers and of the nodes whose finger it is.
std::vector<std::vector<std::uint32_t>> finger_links(const std::vector<NodeId>& ids) {
  std::vector<std::vector<std::uint32_t>> links(ids.size());
  for (std::uint32_t place = 0; place < ids.size(); ++place) {
    const RoutingTable table = RoutingTable::of(ids[place], ids, {});
    for (std::size_t slot = 0; slot < table.finger_slots(); ++slot) {
      const std::size_t finger =
          (std::ranges::lower_bound(ids, table.finger_target(slot)) - ids.begin()) % ids.size();
      links[place].push_back(static_cast<std::uint32_t>(finger));
      links[finger].push_back(place);
    }
  }
  return links;
}

}  // namespace

Topology::Topology(Fields fields)
    : is_ring_(fields.choice("topology", {"ring", "barabasi-albert"}) == 0),
      shortest_(fields.duration("delay_min", 20ms)),
      longest_(fields.duration("delay_max", 200ms)),
      jitter_(fields.duration("jitter", 0s)),
      loss_(fields.number("loss", 0, 0, 0.3)),
      sites_(fields.whole("sites", 0, 0, SiteLayout::kMostSites)),
      outliers_(fields.number("outliers", 0, 0, 0.5)) {
  if (const std::string path = fields.text("matrix", ""); !path.empty()) {
    measured_ = read_delays(path);
    std::vector<Duration> all;
    for (const auto& row : measured_) all.insert(all.end(), row.begin(), row.end());
    std::ranges::sort(all);
    longest_ = all[all.size() * 99 / 100];
  } else if (longest_ < shortest_) {
    throw InputError("in [network], delay_max is below delay_min");
  }
  nodes_ = fields.whole("nodes", measured_.empty() ? 1000 : measured_.size(), 1, kMostNodes);
  fields.expect_no_more();
}

Profile Topology::suit(Profile base) const {
  base.first_resend = std::max(base.first_resend, 4 * longest_);
  base.probe_gap = std::max(base.probe_gap, 3 * longest_);
  base.give_up = std::max(base.give_up, 60 * longest_);
  base.settle = std::max(base.settle, 5 * longest_);
  base.collect_limit = std::max(base.collect_limit, 60 * longest_);
  base.merge_wait = std::max(base.merge_wait, longest_);
  return base;
}

// As in BRITE, nodes are scattered on a plane, and delay grows with distance.
void Topology::place(Simulation& simulation) const {
  if (!measured_.empty()) {
    simulation.network.delay = [this](Host from, Host to) {
      return measured_[from % measured_.size()][to % measured_.size()];
    };
    return;
  }
  // A hash of the host is quicker than a table that does not fit the cache, and serves hosts that come later.
  simulation.network.delay = [this, seed = simulation.random()()](Host from, Host to) {
    Random here(seed + from);
    Random there(seed + to);
    const double across = here.uniform() - there.uniform();
    const double down = here.uniform() - there.uniform();
    return shortest_ +
           scaled(longest_ - shortest_, std::sqrt((across * across) + (down * down)) / std::numbers::sqrt2);
  };
}

// Each node starts out knowing its true neighbours and fingers, so every algorithm meets the same settled
// tree.
void Topology::start_ring(Simulation& simulation, NodeConfig config, double declining) const {
  std::vector<NodeId> ids = falling_ids(simulation.random(), nodes_);
  const auto willing = std::make_shared<const NodeConfig>(config);
  config.declines_children = true;
  const auto unwilling = std::make_shared<const NodeConfig>(config);
  std::vector<Acquaintance> everyone;
  for (const NodeId id : ids) {
    const bool declines = declining > 0 && simulation.random().chance(declining);
    const Host host = simulation.add_alike(declines ? unwilling : willing, {}, {.id = id});
    everyone.push_back(
        {{id, 1, simulation.address(host)},
         std::make_shared<Card>(simulation.config(host).name, config.labels, simulation.now(), declines)});
  }
  std::ranges::reverse(ids);
  std::ranges::reverse(everyone);
  std::vector<std::vector<std::uint32_t>> links = finger_links(ids);
  for (std::size_t place = 0; place < nodes_; ++place) {
    std::vector<std::uint32_t> known = std::move(links[place]);
    for (std::size_t step = 1; step <= std::min(RoutingTable::kDepth, nodes_); ++step) {
      known.push_back(static_cast<std::uint32_t>((place + step) % nodes_));
      known.push_back(static_cast<std::uint32_t>((place + nodes_ - step) % nodes_));
    }
    std::ranges::sort(known);
    std::vector<Acquaintance> acquaintances;
    for (const std::uint32_t other : std::span(known.begin(), std::ranges::unique(known).begin())) {
      if (other != place) acquaintances.push_back(everyone[other]);
    }
    simulation.start(nodes_ - 1 - place, acquaintances);
  }
}

// The breadth-first tree of a graph in which each new node links to two others, in proportion to their
// degrees.
void Topology::add_barabasi_albert_tree(Simulation& simulation, const NodeConfig& config) const {
  std::vector<std::set<std::size_t>> links(nodes_);
  std::vector<std::size_t> ends{0};
  for (std::size_t node = 1; node < nodes_; ++node) {
    while (links[node].size() < std::min<std::size_t>(2, node))
      links[node].insert(ends[simulation.random().below(ends.size())]);
    for (const std::size_t other : links[node]) {
      links[other].insert(node);
      ends.insert(ends.end(), {node, other});
    }
  }
  // Ids fall in the order of the search, so the one peer that each node is given is its parent.
  const std::vector<NodeId> ids = falling_ids(simulation.random(), nodes_);
  std::vector<std::size_t> found{0};
  std::set<std::size_t> seen{0};
  simulation.add(config, {}, {.id = ids[0]});
  for (Host parent = 0; parent < found.size(); ++parent) {
    std::size_t children = 0;
    for (const std::size_t child : links[found[parent]]) {
      if (children == limits::kChildren || !seen.insert(child).second) continue;
      ++children;
      simulation.add(config, {parent}, {.id = ids[found.size()]});
      found.push_back(child);
    }
  }
}

std::shared_ptr<const SiteLayout> Topology::build(Simulation& simulation, NodeConfig config,
                                                  double declining) const {
  std::shared_ptr<const SiteLayout> layout;
  if (sites_ == 0) {
    place(simulation);
  } else {
    layout = std::make_shared<SiteLayout>(nodes_, sites_, outliers_, simulation.random());
    simulation.network.delay = [layout, nodes = nodes_](Host from, Host to) {
      return scaled(500us, layout->round_trip(from % nodes, to % nodes));
    };
  }
  simulation.network.jitter = jitter_;
  config.discovers = is_ring_;
  is_ring_ ? start_ring(simulation, config, declining) : add_barabasi_albert_tree(simulation, config);
  for (Host host = 0; host < simulation.size(); ++host) simulation.start(host);
  await_one_tree(simulation);
  simulation.network.loss = loss_;
  return layout;
}

}  // namespace hearsay::sim
