#include <gtest/gtest.h>

#include <cmath>

#include "hearsay/node.hpp"

namespace hearsay {
namespace {

using namespace std::chrono_literals;

TEST(EmbeddedNode, AnswersAloneAndKeepsItsWatchesThroughARestart) {
  EmbeddedNode::Instant now{};
  std::string stored;
  const EmbeddedNode::Callbacks callbacks{
      .now = [&] { return now; },
      .send = [](EmbeddedNode::Endpoint /*to*/, std::string_view /*datagram*/) {},
      .store = [&](std::string_view state) { stored = state; }};
  const auto run = [&](EmbeddedNode& node) {
    for (const auto end = now + 5s; node.next_wake() <= end; node.wake()) now = node.next_wake();
  };
  EmbeddedNode(EmbeddedNode::Settings{.name = "only"}, callbacks)
      .add_watch("slow", {.rule = "p50(wait) > 5", .pending_for = 0s});

  EmbeddedNode node({.name = "only", .state = stored}, callbacks);
  for (const double wait : {1.0, std::nan("")}) node.add_row("wait", {{"Value", wait}});
  node.add_rows("wait", {{"Value", {8, 9, 1e300}}}, {{"zone", {"a", "b", "c"}}});
  EXPECT_THROW(node.add_rows("wait", {{"value", {1, 1}}, {"other", {1}}}), InputError);
  run(node);
  EXPECT_EQ(node.state("slow"), "firing");
  double weight = 0;
  node.values("wait", "value", 60s,
              [&](const ExponentialHistogram& values, EmbeddedNode::Reach /*reach*/,
                  const std::string& /*error*/) { weight = values.weight(); });
  run(node);
  EXPECT_EQ(weight, 3);
  node.remove_watch("slow");
  EXPECT_EQ(node.state("slow"), "unknown");

  EXPECT_THROW(node.add_watch("bad", {.rule = "p50(wait"}), InputError);
  EXPECT_THROW(EmbeddedNode({.name = "only", .state = stored.substr(0, stored.size() / 2)}, callbacks),
               InputError);
  EXPECT_THROW(EmbeddedNode({.name = "only", .key = "short"}, callbacks), InputError);
}

}  // namespace
}  // namespace hearsay
