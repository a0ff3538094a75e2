#include "support/fleet.hpp"

namespace hearsay::sim {
namespace {

class Keys : public FleetTest {
 protected:
  KeyReport edit(Host host, const std::function<void(KeyDesk&, const Done<KeyReport>&)>& request) {
    return await<KeyReport>(simulation, host,
                            [&](Node& node, const Done<KeyReport>& done) { request(node.keys(), done); });
  }

  void switch_to(const wire::Key& key) {
    edit(0, [&](KeyDesk& desk, const auto& done) { desk.install(key, done); });
    edit(1, [&](KeyDesk& desk, const auto& done) { desk.use(key.fingerprint(), done); });
  }

  KeyReport remove(const wire::Key& key, bool by_force) {
    return edit(2, [&](KeyDesk& desk, const auto& done) { desk.remove(key.fingerprint(), by_force, done); });
  }

  const wire::Key first{{1}};
  const wire::Key second{{2}};
  const wire::Key third{{3}};
};

TEST_F(Keys, ARotationUnderLossFailsNobody) {
  form(60, {.key = first});
  simulation.network = {.jitter = 30ms, .loss = 0.05};
  events.clear();
  switch_to(second);
  EXPECT_EQ(remove(first, false).coverage.reporting, 60U);
  simulation.run_for(2min);
  for (const auto& [host, event] : events) EXPECT_NE(event.state, "failed");
  for (const Host host : simulation.hosts_up())
    EXPECT_EQ(simulation.node(host).fleet().keyring.ring().keys.size(), 1U);
}

TEST_F(Keys, NodesCutOffThroughTwoRotationsComeBackAndCatchUp) {
  form(9, {.key = first});
  partition({7, 8});
  simulation.run_for(1min);
  switch_to(second);
  switch_to(third);
  EXPECT_THROW(remove(first, false), Failure);
  EXPECT_THROW(edit(8, [&](KeyDesk& desk, const auto& done) { desk.install(third, done); }), Failure);
  simulation.network.is_cut = nullptr;
  ASSERT_TRUE(heals_within(2min));
  EXPECT_EQ(remove(first, false).coverage.reporting, 9U);
  EXPECT_EQ(simulation.node(8).fleet().keyring.ring().keys.front().bytes, third.bytes);
}

TEST_F(Keys, NodesThatOverheardOneRotationAndMissedTheNextComeBack) {
  form(9, {.key = first});
  edit(0, [&](KeyDesk& desk, const auto& done) { desk.install(second, done); });
  simulation.network.is_cut = [](Host from, Host to) { return from >= 7 && to < 7; };
  simulation.run_for(1min);
  switch_to(second);
  simulation.run_for(5min);
  switch_to(third);
  simulation.network.is_cut = nullptr;
  EXPECT_TRUE(heals_within(3min));
}

TEST_F(Keys, PartsThatEachRotatedByThemselvesMergeThroughTheOldKey) {
  form(8, {.key = first});
  partition({0, 1, 2, 3});
  simulation.run_for(1min);
  for (const Host host : {0, 4}) {
    // The longest that a ring can be, since it must fit one datagram.
    Keyring::Ring ring{.keys = {first}};
    for (unsigned char number = 100; number < 160; ++number) {
      if (ring.keys.size() == limits::kKeys) ring.remove(ring.keys.back().fingerprint());
      ring.install({{number, static_cast<unsigned char>(host)}});
    }
    simulation.call(host, [&](Node& node) { node.fleet().keyring.write(ring); });
    simulation.run_for(5s);
    ring.use(ring.keys.back().fingerprint());
    simulation.call(host, [&](Node& node) { node.fleet().keyring.write(ring); });
  }
  simulation.run_for(1min);
  simulation.network.is_cut = nullptr;
  EXPECT_TRUE(heals_within(3min));
  EXPECT_FALSE(check_registry(simulation));
}

TEST_F(Keys, ARemovedKeyLetsNobodyInAndANewKeyFileOutranksTheStoredRing) {
  form(5, {.key = first});
  simulation.crash(4);
  ASSERT_TRUE(heals_within(10s));
  switch_to(second);
  remove(first, true);
  simulation.start(4);
  EXPECT_FALSE(heals_within(2min));
  simulation.crash(4);
  simulation.start(simulation.add({.key = second}, {0}, simulation.disk(4)));
  ASSERT_TRUE(heals_within(1min));

  // A member whose file has a key that the fleet never had must use that key, and so stands alone.
  simulation.crash(3);
  const Host moved = simulation.add({.key = third}, {0}, simulation.disk(3));
  simulation.start(moved);
  simulation.run_for(1min);
  EXPECT_TRUE(simulation.node(moved).fleet().overlay.peers.alive().empty());
}

}  // namespace
}  // namespace hearsay::sim
