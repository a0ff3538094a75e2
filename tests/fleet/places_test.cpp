#include <cmath>

#include "support/fleet.hpp"

namespace hearsay::sim {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

// Hosts stand on a line, at their round trips in ms from its start.
class Places : public FleetTest {
 protected:
  Places() {
    simulation.network.jitter = 300us;
    simulation.network.delay = [this](Host a, Host b) {
      return 100us + scaled(500us, std::abs(at[a] - at[b]));
    };
  }

  void add(double place, std::size_t count, const Labels& labels = {}) {
    for (; count > 0; --count) {
      at.push_back(place);
      simulation.add({.labels = labels}, {0});
    }
  }

  void settle() {
    form_fleet(simulation);
    simulation.run_for(1min);
  }

  Geography sites(Host host) {
    return await<Geography>(simulation, host,
                            [](Node& node, const auto& done) { node.places().sites({}, done); });
  }

  // By name, each site's place and size.
  std::map<std::string, std::pair<double, std::size_t>> named_sites(Host host) {
    const Geography geography = sites(host);
    std::map<std::string, std::pair<double, std::size_t>> named;
    for (const Site& site : geography.map.sites) {
      const double place = at[host_of(geography.nodes[site.parts.front()].peer)];
      for (const std::size_t part : site.parts) EXPECT_EQ(at[host_of(geography.nodes[part].peer)], place);
      named[site.name] = {place, site.parts.size()};
    }
    return named;
  }

  std::vector<Host> place(Host host, const Wish& wish) {
    last = await<Placement>(simulation, host,
                            [&](Node& node, const auto& done) { node.places().place(wish, {}, done); });
    std::vector<Host> hosts;
    hosts.reserve(last.replicas.size());
    for (const auto& replica : last.replicas) hosts.push_back(host_of(replica.peer));
    return hosts;
  }

  std::vector<double> places_of(const Wish& wish) {
    std::vector<double> places;
    for (const Host host : place(0, wish)) places.push_back(at[host]);
    return places;
  }

  Distance round_trip(Host asker, Host from, Host to) {
    return await<DistanceList>(simulation, asker,
                               [&](Node& node, const auto& done) {
                                 node.places().round_trip(simulation.config(from).name,
                                                          simulation.config(to).name, done);
                               })
        .distances.front();
  }

  static Host host_of(const Peer& peer) { return std::stoul(peer.name.substr(peer.name.find('-') + 1)); }

  std::vector<double> at;
  Placement last;
};

TEST_F(Places, OneLanIsOneSiteAndProbesGrowRare) {
  add(0, 12);
  settle();
  EXPECT_EQ(sites(3).map.sites.size(), 1U);
  EXPECT_EQ(std::ranges::count(places_of({.replicas = 3}), 0), 3);
  simulation.run_for(20min);
  const Usage before = simulation.sent(wire::Purpose::kCoordinates);
  simulation.run_for(10min);
  EXPECT_LT((simulation.sent(wire::Purpose::kCoordinates) - before).bytes / 12 / 600, 20U);
}

TEST_F(Places, ReplicasGoFarApartAndNotOnOutliers) {
  add(0, 8);
  add(30, 6);
  add(120, 6);
  add(200, 6);
  add(900, 1);
  settle();
  EXPECT_EQ(sites(0).map.outliers.size(), 1U);
  EXPECT_THAT(places_of({.replicas = 2}), ElementsAre(0, 200));
  EXPECT_THAT(places_of({.replicas = 3}), ElementsAre(0, 200, 120));
  EXPECT_THAT(places_of({.replicas = 8}), UnorderedElementsAre(0, 0, 30, 30, 120, 120, 200, 200));
  EXPECT_EQ(places_of({.replicas = 27}).back(), 900);
  EXPECT_THROW(place(0, {.replicas = 28}), Failure);
  const std::vector<Host> first = place(0, {.replicas = 5, .key = "k"});
  for (Host host = 1; host < at.size(); ++host) EXPECT_EQ(place(host, {.replicas = 5, .key = "k"}), first);

  const Distance far = round_trip(20, 0, 14);
  EXPECT_NEAR(far.estimate, 120, 6);
  EXPECT_NEAR(far.measured.value(), 120.5, 0.5);
  const auto nearest = await<DistanceList>(
      simulation, 8, [](Node& node, const auto& done) { node.places().nearest(6, {}, done); });
  EXPECT_LT(nearest.distances[4].estimate, 5);
  EXPECT_NEAR(nearest.distances[5].estimate, 30, 5);
}

TEST_F(Places, KeysSpreadEvenlyAndADeathMovesOnlyItsOwn) {
  add(0, 5);
  add(60, 5);
  settle();
  const auto all_keys = [&] {
    std::vector<Host> holders;
    for (int key = 0; key < 200; ++key)
      std::ranges::copy(place(0, {.replicas = 2, .key = std::to_string(key)}), std::back_inserter(holders));
    return holders;
  };
  const std::vector<Host> before = all_keys();
  for (Host host = 0; host < 10; ++host)
    EXPECT_NEAR(static_cast<double>(std::ranges::count(before, host)), 40, 20);
  simulation.crash(7);
  ASSERT_TRUE(heals_within(30s));
  const std::vector<Host> after = all_keys();
  for (std::size_t i = 0; i < before.size(); i += 2) {
    for (const Host holder : {before[i], before[i + 1]})
      EXPECT_EQ(holder == after[i] || holder == after[i + 1], holder != 7);
  }
}

TEST_F(Places, LabelsAreRespectedEvenWhereAGreedyChoiceWouldFail) {
  add(0, 6, {{"Power", "a"}, {"disk", "ssd"}});
  add(0, 1, {{"power", "b"}});
  add(80, 3, {{"power", "a"}, {"disk", "ssd"}});
  add(80, 1);
  settle();
  const std::vector<Host> hosts = place(0, {.replicas = 2, .distinct = "power"});
  EXPECT_TRUE(hosts[0] == 6 && hosts[1] >= 7 && hosts[1] <= 9);
  for (const Host host : place(0, {.replicas = 9, .where = {{"disk", "ssd"}}}))
    EXPECT_TRUE(host != 6 && host != 10);
  EXPECT_THAT([&] { place(0, {.replicas = 3, .distinct = "power"}); },
              testing::ThrowsMessage<Failure>(HasSubstr("room for 2")));
}

TEST_F(Places, NamesOutliveEveryFirstMemberAndALateSiteIsFound) {
  add(0, 2);
  add(50, 3);
  settle();
  const auto first = named_sites(0);
  simulation.run_for(1h);
  add(50, 3);
  add(170, 3);
  settle();
  EXPECT_EQ(named_sites(1).size(), 3U);
  for (const Host host : {2, 3, 4}) simulation.crash(host);
  ASSERT_TRUE(heals_within(30s));
  for (const Host host : simulation.hosts_up()) EXPECT_THAT(named_sites(host), testing::IsSupersetOf(first));
}

TEST_F(Places, ACoordinateSurvivesARestartAndFollowsAMove) {
  add(0, 5);
  add(90, 5);
  settle();
  simulation.run_for(2h);
  const Coordinate other = simulation.node(0).fleet().surveyor.location().coordinate();
  simulation.crash(9);
  simulation.start(9);
  EXPECT_NEAR(predict_round_trip(simulation.node(9).fleet().surveyor.location().coordinate(), other), 90, 5);
  simulation.run_for(2h);
  at[9] = 0;
  simulation.run_for(5min);
  EXPECT_EQ(sites(9).own_site, sites(0).own_site);
}

TEST_F(Places, APeerThatPausesMovesNobody) {
  add(0, 3);
  add(40, 3);
  settle();
  for (int time = 0; time < 50; ++time) {
    simulation.pause(time % 6, 1s);
    simulation.run_for(3s);
  }
  EXPECT_EQ(named_sites(0).size(), 2U);
  EXPECT_NEAR(round_trip(0, 1, 4).estimate, 40, 3);
}

TEST_F(Places, ABrokenPathIsUnverifiedAndNeverPlacedAcross) {
  add(0, 3);
  add(40, 3);
  add(100, 3);
  settle();
  const std::vector<Host> before = place(0, {.replicas = 3});
  // The root has an edge to every other node here, so the cut spares it.
  std::vector<Host> cut = before;
  std::erase(cut, ring().back());
  simulation.network.is_cut = [&](Host a, Host b) {
    return std::minmax(a, b) == std::minmax(cut[0], cut[1]);
  };
  simulation.run_for(15s);

  const Distance path = round_trip(ring().back(), cut[0], cut[1]);
  EXPECT_FALSE(path.measured);
  EXPECT_NEAR(path.estimate, std::abs(at[cut[0]] - at[cut[1]]), 5);
  const std::vector<Host> after = place(0, {.replicas = 3});
  EXPECT_EQ(std::ranges::count(after, cut[0]) + std::ranges::count(after, cut[1]), 1);
  EXPECT_EQ(last.broken.size(), 1U);
  EXPECT_THAT(places_of({.replicas = 3}), UnorderedElementsAre(0, 40, 100));
}

TEST_F(Places, GossipNamesTheSameSitesAndFollowsTheFleet) {
  add(0, 30);
  add(70, 14);
  add(150, 6);
  settle();
  const auto expect_same_as_collect = [&] {
    const auto named = named_sites(0);
    for (const Host host : simulation.hosts_up()) {
      const auto heard = await<Geography>(
          simulation, host, [](Node& node, const auto& done) { node.places().gossiped_sites({}, done); });
      ASSERT_EQ(heard.map.sites.size(), named.size());
      for (const Site& site : heard.map.sites)
        EXPECT_NEAR(site.nodes, static_cast<double>(named.at(site.name).second), 2);
      EXPECT_EQ(named.at(heard.own_site).first, at[host]);
    }
  };
  expect_same_as_collect();
  for (Host host = 44; host < 50; ++host) simulation.crash(host);
  simulation.run_for(40s);
  expect_same_as_collect();
}

}  // namespace
}  // namespace hearsay::sim
