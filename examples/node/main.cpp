#include <deque>
#include <hearsay/node.hpp>
#include <iostream>

using hearsay::EmbeddedNode;
using namespace std::chrono_literals;

// Three nodes in one process. The transport is a queue, and the clock is a counter.
int main() {
  struct Datagram {
    EmbeddedNode::Endpoint from;
    EmbeddedNode::Endpoint to;
    std::string bytes;
  };
  std::deque<Datagram> wire;
  std::deque<EmbeddedNode> nodes;
  EmbeddedNode::Instant now{};

  for (EmbeddedNode::Endpoint self = 0; self < 3; ++self) {
    const std::string name = "node-" + std::to_string(self);
    nodes.emplace_back(
        EmbeddedNode::Settings{.name = name, .endpoint = self, .seeds = {0}},
        EmbeddedNode::Callbacks{
            .now = [&now] { return now; },
            .send = [&wire, self](auto to,
                                  std::string_view bytes) { wire.push_back({self, to, std::string(bytes)}); },
            .on_state =
                [name](const auto& watch, const auto& /*group*/, const auto& state) {
                  std::cout << name << ": " << watch << " is " << state << '\n';
                }});
  }
  const auto run_for = [&](EmbeddedNode::Instant length) {
    for (const auto end = now + length; now < end; now += 1ms) {
      for (EmbeddedNode& node : nodes) {
        if (node.next_wake() <= now) node.wake();
      }
      for (; !wire.empty(); wire.pop_front())
        nodes[wire.front().to].receive(wire.front().from, wire.front().bytes);
    }
  };

  run_for(3s);
  nodes[0].add_watch("backlog", {.rule = "mean(queue, depth) > 10", .pending_for = 0s});
  run_for(1s);
  nodes[1].add_row("queue", {{"depth", 4}});
  nodes[2].add_row("queue", {{"depth", 30}});
  run_for(5s);
  nodes[0].value("backlog", [](const auto& mean, EmbeddedNode::Reach reach, const std::string& error) {
    std::cout << "mean " << mean.value_or(0) << " over " << reach.nodes << " of " << reach.expected << error
              << '\n';
  });
  run_for(1s);
}
