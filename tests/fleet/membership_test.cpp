#include "support/fleet.hpp"

namespace hearsay::sim {
namespace {

using testing::HasSubstr;
using Status = wire::Member::Status;
using Membership = FleetTest;

std::size_t count(const MemberList& list, Status status) {
  return std::ranges::count(list.members, status, [](const auto& entry) { return entry.second.status; });
}

TEST_F(Membership, AnIdleNodeSendsUnder190BytesASecond) {
  for (const std::size_t nodes : {2, 8, 16, 64, 200}) {
    form(nodes);
    simulation.run_for(5min);
    const Usage before = simulation.sent();
    simulation.run_for(10min);
    const double rate =
        static_cast<double>((simulation.sent() - before).bytes) / 600 / static_cast<double>(nodes);
    EXPECT_LT(rate, 190) << nodes << " nodes";
    EXPECT_GT(rate, 68) << "a heartbeat a second, at least";
    RecordProperty("bytes_per_second_" + std::to_string(nodes), static_cast<int>(rate));
  }
}

TEST_F(Membership, EveryCrashIsNoticedInAboutThreeSeconds) {
  form(40);
  for (const Host victim : ring()) {
    simulation.run_for(20s);
    events.clear();
    simulation.crash(victim);
    const auto noticed = [this] {
      return std::ranges::any_of(events, [](const auto& e) { return e.second.state == "failed"; });
    };
    ASSERT_TRUE(simulation.run_until(noticed, 3300ms)) << victim;
    ASSERT_TRUE(heals_within(4s)) << victim;
    simulation.start(victim);
    ASSERT_TRUE(heals_within(20s)) << victim;
  }
}

TEST_F(Membership, LossAndShortPausesFailNobody) {
  form(30);
  events.clear();
  simulation.network.loss = 0.05;
  for (int second = 0; second < 1200; second += 2) {
    simulation.pause(simulation.random().below(30), 1s);
    simulation.run_for(2s);
  }
  for (const auto& [host, event] : events) EXPECT_NE(event.state, "failed");
}

TEST_F(Membership, ANodeCutOffForAWeekRejoinsUnaided) {
  // Nobody has a seed, so only memory can bring the node back.
  form(5, {.profile = with_slow_upkeep({})});
  for (Host host = 0; host < 5; ++host)
    simulation.call(host, [](Node& node) { node.fleet().overlay.seeds.set({}); });
  partition({3});
  simulation.run_for(7 * 24h);
  ASSERT_EQ(simulation.node(3).fleet().overlay.peers.alive().size(), 0U);
  simulation.network.is_cut = nullptr;
  EXPECT_TRUE(heals_within(1min));
}

TEST_F(Membership, InterleavedRingsMerge) {
  form(200);
  std::set<Host> half;
  for (Host host = 0; host < 200; host += 2) half.insert(host);
  partition(half);
  simulation.run_for(5min);
  EXPECT_EQ(members(0).coverage.nodes, 100U);
  EXPECT_EQ(members(1).coverage.nodes, 100U);
  EXPECT_EQ(members(1).coverage.expected, 200U);
  simulation.network.is_cut = nullptr;
  EXPECT_TRUE(heals_within(1min));
}

TEST_F(Membership, ANewAddressIsTheSameMember) {
  form(6);
  const auto address_of = [this](Host asked) {
    const MemberList list = members(asked);
    return std::ranges::find(list.members, id(4), [](const auto& entry) { return entry.first; })
        ->second.address;
  };
  const Address before = address_of(1);
  simulation.move(4);
  simulation.run_for(5s);
  EXPECT_TRUE(heals_within(10s));
  EXPECT_NE(address_of(1), before);
  EXPECT_EQ(members(1).members.size(), 6U);
  EXPECT_EQ(members(1).coverage.expected, 6U);
}

TEST_F(Membership, ACloneIsNamedWithBothAddressesAndTheOriginalStays) {
  for (const int restarts_since_copy : {0, 1, 3}) {
    if (simulation.size() == 0) form(4);
    simulation.run_for(5s);
    const Saved copy = simulation.disk(2);
    for (int i = 0; i < restarts_since_copy; ++i) {
      simulation.crash(2);
      simulation.start(2);
    }
    simulation.run_for(10s);
    const Host clone = simulation.add({}, {0}, copy);
    simulation.start(clone);
    simulation.run_for(30s);

    ASSERT_FALSE(simulation.is_up(clone));
    ASSERT_TRUE(simulation.is_up(2));
    const std::string complaint = seen(clone, Event::Kind::kFatal).at(0).detail;
    EXPECT_THAT(complaint, HasSubstr("10.0.0.2:7450"));
    EXPECT_THAT(complaint, HasSubstr("10.0.0." + std::to_string(clone) + ":7450"));
    EXPECT_EQ(seen(2, Event::Kind::kProblem).back().detail, complaint);
    EXPECT_TRUE(heals_within(10s));
    EXPECT_EQ(members(0).coverage.expected, 4U);
  }
}

TEST_F(Membership, ANodeRestoredFromAnOldBackupRejoins) {
  form(4);
  const Saved backup = simulation.disk(2);
  for (int i = 0; i < 5; ++i) {
    simulation.crash(2);
    simulation.start(2);
    simulation.run_for(2s);
  }
  simulation.crash(2);
  simulation.disk(2) = backup;
  simulation.start(2);
  EXPECT_TRUE(heals_within(20s));
  EXPECT_GT(simulation.disk(2).incarnation, 6U);
}

TEST_F(Membership, TheFirstNodeIsFoundAgainAfterLosingItsState) {
  form(4);
  simulation.crash(0);
  simulation.disk(0) = {};
  simulation.run_for(7min);
  simulation.start(0);
  ASSERT_TRUE(heals_within(40s));
  EXPECT_EQ(members(0).members.size(), 4U);
  EXPECT_EQ(members(0).coverage.expected, 4U);
}

TEST_F(Membership, SixHundredRestartsAreOneMemberAndTheDeadStayDead) {
  form(5);
  // Datagrams from old incarnations keep arriving after the new ones.
  simulation.network.jitter = 800ms;
  simulation.network.duplication = 0.2;
  for (int i = 0; i < 600; ++i) {
    simulation.crash(3);
    simulation.start(3);
    simulation.run_for(300ms);
  }
  simulation.network = {};
  ASSERT_TRUE(heals_within(30s));
  EXPECT_EQ(count(members(0), Status::kAlive), 5U);
  simulation.crash(3);
  simulation.run_for(10s);
  events.clear();
  simulation.run_for(10min);
  EXPECT_THAT(events, testing::IsEmpty());
  const MemberList list = members(0);
  EXPECT_EQ(list.members.size(), 5U);
  EXPECT_EQ(count(list, Status::kFailed), 1U);
  EXPECT_EQ(list.coverage.expected, 5U);
}

TEST_F(Membership, TheRingHealsAsAdjacentNodesDieDownToOneAndGrowsAgain) {
  form(60);
  for (const std::size_t dying : {20, 17, 10, 5, 3, 2, 1, 1}) {
    std::vector<Host> hosts = ring();
    std::erase(hosts, 0);
    for (const Host host : std::span(hosts).last(dying)) simulation.crash(host);
    ASSERT_TRUE(heals_within(40s)) << simulation.hosts_up().size() << " left";
  }
  ASSERT_EQ(simulation.hosts_up().size(), 1U);
  for (Host host = 1; host < 60; ++host) {
    simulation.start(host);
    ASSERT_TRUE(heals_within(20s)) << host;
  }
}

TEST_F(Membership, AnUnreachableSeedIsRetriedAtACappedAndJitteredRate) {
  simulation.add({}, {});
  const Host joiner = simulation.add({}, {0});
  std::vector<Time> tries;
  simulation.network.is_cut = [&](Host /*from*/, Host /*to*/) {
    tries.push_back(simulation.now());
    return true;
  };
  simulation.start(joiner);
  simulation.run_for(24h);

  std::set<Duration> gaps;
  for (std::size_t i = 10; i < tries.size(); ++i) gaps.insert(tries[i] - tries[i - 1]);
  EXPECT_GT(*gaps.begin(), 20s);
  EXPECT_LT(*gaps.rbegin(), 40s);
  EXPECT_GT(gaps.size(), 1000U);
  EXPECT_EQ(seen(joiner, Event::Kind::kProblem).size(), 1U);
  EXPECT_FALSE(simulation.node(joiner).fleet().overlay.seeds.joined());

  simulation.network.is_cut = nullptr;
  simulation.start(0);
  EXPECT_TRUE(heals_within(45s));
}

TEST_F(Membership, LeavingAndRetiringLowerTheNumberExpectedButStoppingDoesNot) {
  form(6);
  simulation.stop(1);
  ASSERT_TRUE(heals_within(1500ms));
  EXPECT_EQ(members(0).coverage.expected, 6U);

  await<bool>(simulation, 2,
              [](Node& node, const Done<bool>& done) { node.members().leave([done] { done(true); }); });
  simulation.stop(2);
  ASSERT_TRUE(heals_within(2s));
  EXPECT_EQ(members(0).coverage.expected, 5U);

  const auto retire = [this](const std::string& name) {
    await<wire::Member>(simulation, 3, [&](Node& node, const Done<wire::Member>& done) {
      node.members().retire(name, done);
    });
  };
  EXPECT_THROW(retire("node-4"), Failure);
  retire("node-1");
  retire("node-1");
  EXPECT_EQ(members(0).coverage.expected, 4U);
  EXPECT_EQ(count(members(0), Status::kLeft), 2U);

  simulation.start(1);
  ASSERT_TRUE(heals_within(10s));
  simulation.crash(1);
  ASSERT_TRUE(heals_within(10s));
  EXPECT_EQ(members(0).coverage.expected, 5U);
  EXPECT_EQ(count(members(0), Status::kFailed), 1U);
}

TEST_F(Membership, ANodeThatRejoinsAMinorityLearnsTheCountWhenARetirementMakesItAMajority) {
  form(4);
  const std::vector<Host> hosts = ring();
  const NodeId retired = id(hosts[1]);
  simulation.crash(hosts[1]);
  simulation.crash(hosts[2]);
  simulation.run_for(1min);
  simulation.crash(hosts[0]);
  simulation.start(hosts[0]);
  simulation.run_for(200ms);
  simulation.call(hosts[3], [&](Node& node) { node.fleet().census.record_departure(retired, {}); });
  EXPECT_TRUE(heals_within(10s));
}

TEST_F(Membership, AnAutoscaledFleetKeepsABoundedRoster) {
  const NodeConfig config{.retire_after = 1min};
  form(3, config);
  for (int i = 0; i < 1100; ++i) {
    const Host host = simulation.add(config, {0});
    simulation.start(host);
    ASSERT_TRUE(heals_within(10s));
    await<bool>(simulation, host,
                [](Node& node, const Done<bool>& done) { node.members().leave([done] { done(true); }); });
    simulation.stop(host);
  }
  simulation.run_for(5s);
  EXPECT_LE(simulation.node(0).fleet().census.departures().size(), 1025U);
  EXPECT_EQ(members(0).coverage.expected, 3U);
  simulation.crash(2);
  simulation.run_for(2min);
  EXPECT_EQ(members(0).coverage.expected, 2U);
}

TEST_F(Membership, LookupsFindTheFirstNodeAtOrAfterTheKeyInFewHops) {
  form(200);
  simulation.run_for(10min);
  const std::vector<Host> hosts = ring();
  std::uint32_t hops = 0;
  for (int i = 0; i < 300; ++i) {
    const NodeId key{simulation.random()()};
    const auto owner =
        await<Owner>(simulation, simulation.random().below(200), [&](Node& node, const Done<Owner>& done) {
          node.fleet().overlay.router.lookup(
              key, [done](const std::optional<Owner>& found) { done(found.value()); });
        });
    const auto after = std::ranges::find_if(hosts, [&](Host host) { return id(host) >= key; });
    EXPECT_EQ(owner.contact.id, id(after == hosts.end() ? hosts.front() : *after));
    hops += owner.hops;
  }
  EXPECT_LT(hops, 300 * 3);
}

TEST_F(Membership, ACollectThatDrawsTheNumberOfAPeersRoundIsStillItsOwn) {
  form(2);
  const auto list = await<MemberList>(simulation, 0, [&](Node& node, const Done<MemberList>& done) {
    Fleet& fleet = node.fleet();
    fleet.collect.on(
        fleet.overlay.link.contact(id(1)),
        wire::Ask{.round = Hash{Random(fleet.env.random())()}, .limit = 3s, .query = wire::CountQuery{}});
    node.members().list(done);
  });
  EXPECT_EQ(count(list, Status::kAlive), 2U);
}

TEST_F(Membership, ACollectCostsTwoMessagesANode) {
  form(100);
  simulation.run_for(10min);
  EXPECT_EQ(count(members(17), Status::kAlive), 100U);
  EXPECT_EQ(simulation.sent(wire::Purpose::kQuery).messages, 2 * 99U);
}

}  // namespace
}  // namespace hearsay::sim
