#include "support/fleet.hpp"

namespace hearsay::sim {
namespace {

class Clocks : public FleetTest {
 protected:
  void write(const std::string& key) {
    simulation.call(0, [&](Node& node) {
      node.fleet().registry.write({.key = key, .stamp = {.major = 1}}, wire::Purpose::kRules);
    });
  }
};

TEST_F(Clocks, AJumpWhileAMessageIsInFlightDoesNotPutOffLaterResends) {
  form(2);
  write("timed");
  simulation.pause(0, 100ms);
  simulation.at(simulation.now() + 100ms - 1us, [this] { simulation.jump_clock(0, 1000h); });
  simulation.run_for(10s);

  partition({0});
  write("lost once");
  simulation.network.is_cut = nullptr;
  simulation.run_for(5s);
  EXPECT_NE(simulation.node(1).fleet().registry.find("lost once"), nullptr);
}

TEST_F(Clocks, AJumpDoesNotMakeANodeAnswerOneRoundTwice) {
  form(2);
  simulation.run_for(1min);
  std::uint64_t counted = 0;
  simulation.call(0, [&](Node& node) {
    node.fleet().overlay.link.delivered.listen(
        [&](const wire::Contact& /*from*/, const wire::Message& message) {
          if (const auto* reply = std::get_if<wire::Reply>(&message)) counted += reply->nodes;
        });
  });
  const wire::Ask ask{.round = Hash{1}, .limit = 3s, .budget = 2s, .query = wire::CountQuery{}};
  for (int i = 0; i < 2; ++i) {
    simulation.call(0, [&](Node& node) { node.fleet().overlay.peers.send(id(1), ask); });
    simulation.run_for(500ms);
    simulation.jump_clock(1, 1h);
  }
  EXPECT_EQ(counted, 1U);
}

}  // namespace
}  // namespace hearsay::sim
