#include "experiments/lifetimes/churn.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "table/table.hpp"

namespace hearsay::sim {
namespace {

constexpr std::size_t kSeeds = 3;
constexpr Duration kTimeToJoin = 20s;

// Its seeds are running nodes, as a name in DNS would give, and so it need not look for them once they die.
void join(Simulation& simulation, Host host, Random& random) {
  std::vector<Address> seeds;
  for (std::size_t tries = 0; seeds.size() < kSeeds && tries < 100 * simulation.size(); ++tries) {
    if (const Host seed = random.below(simulation.size()); simulation.is_up(seed))
      seeds.push_back(simulation.address(seed));
  }
  const auto set_seeds = [&simulation, host](const std::vector<Address>& addresses) {
    if (simulation.is_up(host))
      simulation.call(host, [&](Node& node) { node.fleet().overlay.seeds.set(addresses); });
  };
  simulation.start(host);
  set_seeds(seeds);
  simulation.at(simulation.now() + kTimeToJoin, [set_seeds] { set_seeds({}); });
}

Host add_joiner(Simulation& simulation, NodeConfig config) {
  config.must_join = true;
  return simulation.add(std::move(config), {});
}

}  // namespace

Churn::Churn(Fields fields) : lifetimes_{.shape = fields.number("shape", 1, 0.2, 5)} {
  lifetimes_.scale = seconds(fields.duration("mean", 0s)) / lifetimes_.mean();
  const double speed = fields.number("speed", 1, 1, 1e6);
  const bool replays = fields.has("file");
  const std::string path = fields.text("file", "");
  fields.expect_no_more();
  if (lifetimes_.scale > 0 && lifetimes_.mean() < 10)
    throw InputError("in [churn], the mean is at least 10s");
  if (!replays) return;
  if (path.empty()) throw InputError("this scenario needs data: add --set churn.file=FILE");

  Table table(Input::open(path), {.wanted = {"node", "start_s", "duration_s", "event"}});
  std::map<std::string, std::vector<Session>> by_name;
  while (table.next()) {
    const auto time = [&](const char* column) {
      const double value = table.number(table.column(column));
      if (value >= 0 && value < 1e10) return scaled(1s, value / speed);
      throw InputError(fmt::format("{}: {} must be a number of seconds", table.where(), column));
    };
    by_name[table.label(table.column("node"))].push_back(
        {time("start_s"), time("duration_s"), table.number(table.column("event")) != 0});
  }
  for (auto& [name, sessions] : by_name) {
    std::ranges::sort(sessions, {}, &Session::start);
    machines_.push_back(std::move(sessions));
  }
}

void Churn::start(Simulation& simulation, const NodeConfig& config, Random& random) const {
  if (!machines_.empty()) {
    replay(simulation, config, random);
  } else if (lifetimes_.scale > 0) {
    for (const Host host : simulation.hosts_up()) live_and_be_replaced(simulation, host, config, random);
  }
}

void Churn::live_and_be_replaced(Simulation& simulation, Host host, const NodeConfig& config,
                                 Random& random) const {
  const double life = std::min(lifetimes_.quantile(random.uniform()), 1e9);
  simulation.at(simulation.now() + scaled(1s, life), [&, this, host] {
    simulation.crash(host);
    const Host next = add_joiner(simulation, config);
    join(simulation, next, random);
    live_and_be_replaced(simulation, next, config, random);
  });
}

// A random share of the trace's machines, such that the running hosts stand for those up at its start.
void Churn::replay(Simulation& simulation, const NodeConfig& config, Random& random) const {
  const auto is_first = [](const std::vector<Session>& sessions) { return sessions.front().start == 0s; };
  const std::size_t running = simulation.size();
  auto firsts = static_cast<std::size_t>(std::ranges::count_if(machines_, is_first));
  if (firsts < running)
    throw InputError(
        fmt::format("the trace starts with only {}; lower network.nodes", count_of(firsts, "node")));
  const double share = static_cast<double>(running) / static_cast<double>(firsts);
  Host taken = 0;
  for (const std::vector<Session>& sessions : machines_) {
    if (is_first(sessions) ? random.below(firsts--) >= running - taken : !random.chance(share)) continue;
    const Host host = is_first(sessions) ? taken++ : add_joiner(simulation, config);
    for (const Session& session : sessions) {
      const Time start = simulation.now() + session.start;
      if (session.start > 0s) simulation.at(start, [&, host] { join(simulation, host, random); });
      if (session.ends)
        simulation.at(start + session.length, [&simulation, host] { simulation.crash(host); });
    }
  }
}

}  // namespace hearsay::sim
