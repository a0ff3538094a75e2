// What a peer with the fleet's key might say. An input that starts with 0 is a frame, and any other is
// messages.
#include "fuzz/targets.hpp"
#include "wire/codec.hpp"

namespace hearsay::fuzz {
namespace {

constexpr std::size_t kNodes = 3;

// Leaves a collect of every kind waiting for replies.
void ask_everything(sim::Simulation& simulation) {
  simulation.call(0, [](Node& node) {
    const auto ignore = [](const auto&... /*answer*/) {};
    node.members().list(ignore);
    node.members().lifetimes(ignore);
    node.desk().show("p", ignore);
    node.desk().refit("r2", ignore);
    node.streams().collect({.stream = "s", .window = 1min, .by = "zone"}, ignore);
    node.streams().list("", ignore);
    node.places().place({.replicas = 2}, std::nullopt, ignore);
    node.places().gossiped_sites(std::nullopt, ignore);
    node.fleet().overlay.router.lookup(NodeId{1}, ignore);
  });
}

std::vector<std::string> examples() {
  std::vector<std::string> heard{
      '\0' + wire::encode(wire::Frame{1, 1, 1, 9, "\2\22", wire::encode_message(wire::Ping{})})};
  for (const wire::Message& rare : std::initializer_list<wire::Message>{
           wire::PingForMe{}, wire::Vouch{}, wire::Obituary{}, wire::Outranked{}, wire::Twin{},
           wire::Detach{}, wire::Sync{}, wire::Will{1s}, wire::Neighbours{}, wire::Introduction{"a"},
           wire::Subtree{1, 1}, wire::View{9}})
    heard.push_back(wire::encode_message(rare));
  SmallFleet fleet(kNodes);
  for (const sim::Host host : fleet.simulation.hosts_up()) {
    fleet.simulation.call(host, [&](Node& node) {
      node.fleet().overlay.link.delivered.listen(
          [&heard](const wire::Contact& /*from*/, const wire::Message& message) {
            heard.push_back(wire::encode_message(message));
          });
    });
  }
  ask_everything(fleet.simulation);
  fleet.simulation.run_for(3s);
  return heard;
}

void run(std::string_view input) {
  const bool is_frame = input.starts_with('\0');
  std::vector<wire::Message> messages;
  for (std::string_view rest = input; !is_frame && !rest.empty();) {
    if (auto message = wire::take_message(rest)) messages.push_back(std::move(*message));
  }
  if (is_frame ? input.size() > limits::kDatagramBytes - wire::Sealer::kOverhead : messages.empty()) return;

  SmallFleet fleet(kNodes);
  sim::Simulation& simulation = fleet.simulation;
  ask_everything(simulation);
  // One of the others is its parent or its child.
  for (sim::Host host = 1; host < kNodes; ++host) {
    const Link& sender = simulation.node(host).fleet().overlay.link;
    const NodeId id = simulation.node(host).fleet().env.self();
    if (!simulation.is_up(0)) return;
    simulation.call(0, [&](Node& node) {
      Link& link = node.fleet().overlay.link;
      for (const wire::Message& message : messages) link.delivered(link.contact(id), message);
      if (!is_frame) return;
      std::string datagram = wire::Sealer::blank(input.size()).append(input.substr(1));
      wire::Sealer({}).seal(datagram, {id, sender.incarnation(), sender.boot(), 1'000'000},
                            node.fleet().env.self());
      link.receive(simulation.address(host), datagram);
    });
  }
  fleet.question();
}

}  // namespace

Target peer() { return {"peer", examples, run}; }

}  // namespace hearsay::fuzz
