#include <algorithm>
#include <cmath>
#include <set>

#include "experiments/study.hpp"
#include "experiments/topology.hpp"
#include "sim/fleets.hpp"

// Real nodes in made-up sites find their coordinates from nothing, and then one of them starts gossip about
// sites.
namespace hearsay::sim {
namespace {

constexpr double kMost = 0.99;
constexpr Duration kLookEvery = 5s;

struct Setup {
  Setup(Fields fields, const std::string& algorithm)
      : topology(fields.section("network")),
        patience(fields.duration("patience", 5min)),
        rounds(fields.whole("rounds", 45, 1, 10'000)) {
    std::ignore = parse_choice(algorithm, "an algorithm", {"gossip"});
    fields.expect_no_more();
    if (topology.sites() == 0) throw InputError("give the number of sites, as network.sites");
  }

  Topology topology;
  Duration patience;
  std::size_t rounds;
};

class Experiment {
 public:
  Experiment(const Setup& setup, std::uint64_t seed) : setup_(setup), simulation_(seed) {
    const Profile real = setup.topology.suit({});
    Profile profile = with_slow_upkeep(real);
    profile.probe_first = real.probe_first;
    profile.probe_rest = real.probe_rest;
    layout_ = setup.topology.build(simulation_, {.profile = profile});
  }

  Measurement run(const Study::Advance& advance) {
    const auto nodes = static_cast<double>(simulation_.size());
    if (settle()) result_.figures["settled_s"] = seconds(simulation_.now().time_since_epoch());
    result_.figures["probes"] =
        static_cast<double>(simulation_.sent(wire::Purpose::kCoordinates).messages) / 2 / nodes;

    simulation_.call(
        0, [](Node& node) { node.fleet().gossip.keep(wire::CentroidsQuery{}, GossipMode::kPushPull); });
    const Duration round_length = Profile().gossip_round;
    for (std::size_t round = 1; round <= setup_.rounds; ++round) {
      simulation_.run_for(round_length);
      advance(1 / static_cast<double>(setup_.rounds));
      const double share = share_naming();
      result_.plot({"Nodes that name the right sites by gossip, %", "round"}, static_cast<double>(round),
                   result_.figures["right"] = 100 * share);
      share < kMost ? void(result_.figures.erase("rounds"))
                    : void(result_.figures.try_emplace("rounds", round));
    }
    result_.figures["placed"] = 100 * share_placed();
    result_.figures["bytes_per_s"] = static_cast<double>(simulation_.sent(wire::Purpose::kGossip).bytes) /
                                     nodes / seconds(round_length * setup_.rounds);
    result_.trace_hash = simulation_.trace_hash();
    return result_;
  }

 private:
  [[nodiscard]] wire::Spot spot_of(Host host) const {
    return simulation_.node(host).fleet().surveyor.location().spot;
  }

  bool settle() {
    for (Points before = true_centres(); simulation_.now() < Time(setup_.patience);) {
      simulation_.run_for(kLookEvery);
      const double placed = share_placed();
      result_.plot({"Nodes that a central view puts in the right site, %", "seconds"},
                   seconds(simulation_.now().time_since_epoch()), 100 * placed);
      const Points centres = true_centres();
      double moved = 0;
      for (std::size_t site = 0; site < centres.size(); ++site)
        moved = std::max(moved, distance(centres[site], before[site]));
      if (placed >= kMost && moved < SiteMap::kLeastTheta / 2) return true;
      before = centres;
    }
    return false;
  }

  [[nodiscard]] Points true_centres() const {
    std::vector<std::vector<wire::Centroid>> members(layout_->sites());
    for (Host host = 0; host < simulation_.size(); ++host) {
      if (layout_->site_of(host) < members.size())
        members[layout_->site_of(host)].push_back({spot_of(host), 1});
    }
    Points centres;
    for (const auto& site : members) centres.append(agglomerate(wire::points_of(site), 1).centres);
    return centres;
  }

  // Zero unless the sites found are the true ones, each by its majority.
  double share_placed() {
    std::vector<wire::Centroid> all;
    all.reserve(simulation_.size());
    for (Host host = 0; host < simulation_.size(); ++host) all.push_back({spot_of(host), 1});
    const SiteMap map = SiteMap::of(all, std::nullopt);
    std::set<std::size_t> found;
    auto right = std::ranges::count_if(
        map.outliers, [this](Host host) { return layout_->site_of(host) >= layout_->sites(); });
    for (const Site& site : map.sites) {
      std::map<std::size_t, int> votes;
      for (const Host host : site.parts) ++votes[layout_->site_of(host)];
      const auto [real, count] =
          *std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; });
      if (real >= layout_->sites() || !found.insert(real).second) return 0;
      right += count;
    }
    return found.size() == layout_->sites() ? static_cast<double>(right) / static_cast<double>(all.size())
                                            : 0;
  }

  // A node is right if it has one site near each true site's centre, of about its size, and no other.
  double share_naming() {
    const Points truth = true_centres();
    double right = 0;
    for (Host host = 0; host < simulation_.size(); ++host) {
      const auto view = simulation_.node(host).places().last_gossiped_sites(std::nullopt);
      if (!view || view->map.sites.size() != truth.size()) continue;
      std::set<std::size_t> matched;
      for (const Site& site : view->map.sites) {
        for (std::size_t real = 0; real < truth.size(); ++real) {
          if (distance(wire::Spot::of(site.centre).lengths(), truth[real]) < view->map.theta &&
              std::abs(site.nodes - truth.weights[real]) < (0.02 * view->map.nodes) + (0.1 * site.nodes)) {
            matched.insert(real);
          }
        }
      }
      right += matched.size() == truth.size() ? 1 : 0;
    }
    return right / static_cast<double>(simulation_.size());
  }

  const Setup& setup_;
  Simulation simulation_;
  std::shared_ptr<const SiteLayout> layout_;
  Measurement result_;
};

}  // namespace

Study site_study() {
  return {.name = "sites",
          .algorithms = {"gossip"},
          .columns = {{"settled_s", "SETTLED S", "{:.0f}", "Seconds until the coordinates settle"},
                      {"rounds", "ROUNDS AFTER", "{:.0f}", "Rounds from then until 99% name the right sites"},
                      {"placed", "PLACED %", "{:.1f}"},
                      {"right", "RIGHT %", "{:.1f}"},
                      {"probes", "PROBES", "{:.0f}"},
                      {"bytes_per_s", "GOSSIP B/S", "{:.0f}"}},
          .note =
              "Coordinates have settled once a central view of them has 99% of nodes in their true sites, "
              "and no site has moved 2.5 ms in 5 s. Gossip starts then. PLACED and RIGHT are as at the end; "
              "PROBES and B/S are for each node.",
          .plan = Study::plan_with<Setup, Experiment>};
}

}  // namespace hearsay::sim
