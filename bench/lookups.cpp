#include "lookups.hpp"

#include "experiments/topology.hpp"
#include "sim/fleets.hpp"

// Whole nodes on a static ring look up random keys. Each begins its next lookup when the last is answered.
int main(int /*argc*/, char** argv) try {
  using namespace hearsay;
  const std::size_t nodes = std::stoul(argv[1]);
  sim::Simulation simulation(1);
  simulation.keeps_disks = false;
  const Json network{{"nodes", nodes}, {"delay_min", "10ms"}, {"delay_max", "10ms"}};
  const sim::Topology topology(Fields(network, "the network"));
  topology.build(simulation, {.profile = sim::with_slow_upkeep({})});
  simulation.run_for(10s);

  std::vector left(nodes, std::stoul(argv[2]));
  const std::uint64_t total = nodes * left.front();
  std::uint64_t answered = 0;
  Random keys(2);
  struct Asker {
    Router* router;
    std::size_t* left;
    std::uint64_t* answered;
    Random* keys;

    void ask() const {
      if ((*left)-- == 0) return;
      router->lookup(NodeId{(*keys)()}, [this](const std::optional<Owner>& owner) {
        *answered += owner ? 1 : 0;
        ask();
      });
    }
  };
  std::vector<Asker> askers(nodes);
  const double began = bench::cpu_seconds();
  for (sim::Host host = 0; host < nodes; ++host) {
    simulation.call(host, [&](Node& node) {
      askers[host] = {&node.fleet().overlay.router, &left[host], &answered, &keys};
      askers[host].ask();
    });
  }
  simulation.run_until([&] { return answered == total; }, 10min);
  const double seconds = bench::cpu_seconds() - began;
  bench::report_lookups(simulation.sent(wire::Purpose::kQuery).messages, answered, seconds);
} catch (const std::exception& error) {
  std::ignore = std::fputs(error.what(), stderr);
  return 1;
}
