#include "sim/faults/inquirer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "sim/fleets.hpp"

namespace hearsay::sim {
namespace {

// Each node has at most one row of this, so a group that weighs more was counted twice.
constexpr const char* kBeacon = "beacon";
constexpr const char* kSample = "sample";

wire::QuantileQuery last_hour_of(const char* stream, const char* by = "") {
  return {.stream = stream, .column = kValueColumn, .window = 1h, .by = by};
}

}  // namespace

Inquirer::Inquirer(Arena& arena) : arena_(arena) {
  arena.simulation.on_up.listen([this](Host host) { give(host, kBeacon, {1}); });
  arena.simulation.on_down.listen([this](Host host) { unanswered_.erase(host); });
}

wire::QuantileQuery Inquirer::gossip_topic() { return last_hour_of(kSample); }

void Inquirer::require(bool holds, const char* complaint) {
  if (!holds) arena_.complain(complaint);
}

template <class T>
Done<T> Inquirer::expect(Host host, std::function<void(const T&)> check) {
  ++unanswered_[host];
  return [this, host, check = std::move(check)](const Outcome<T>& outcome) {
    require(--unanswered_[host] >= 0, "a question was answered twice");
    ++arena_.trial.counts["answers checked"];
    if (const T* answer = std::get_if<T>(&outcome)) check(*answer);
  };
}

void Inquirer::give(Host host, const std::string& stream, std::vector<double> values) {
  Rows rows{.size = values.size()};
  rows.numbers[kValueColumn] = std::move(values);
  rows.labels["life"].assign(rows.size, std::to_string(arena_.random()));
  arena_.simulation.call(host, [&](Node& node) { node.intake().ingest(stream, rows); });
}

void Inquirer::ask(Host host) {
  arena_.simulation.call(host, [&](Node& node) {
    const double roll = arena_.random.uniform();
    if (roll < 0.5) {
      count_members(node);
    } else if (roll < 0.75) {
      count_beacons(node, host);
    } else if (roll < 0.82) {
      place(node, host, false);
    } else if (roll < 0.89) {
      node.fleet().overlay.router.lookup(NodeId{arena_.random()},
                                         expect<std::optional<Owner>>(host, [](const auto& /*any*/) {}));
    } else if (const auto& running = node.watches().running(); !running.empty()) {
      node.desk().show(running.begin()->first, expect<WatchReport>(host, [this](const WatchReport& report) {
                         require(report.summary.status.state != State::kOk || report.coverage.is_majority(),
                                 "a minority shows ok");
                       }));
    }
  });
}

// The list of members merges by id, so a node that was counted twice makes the count exceed the list.
void Inquirer::count_members(Node& node) {
  node.fleet().collect.ask(wire::MembersQuery{}, wire::Purpose::kQuery, [this](const auto& result) {
    ++arena_.trial.counts["answers checked"];
    const auto distinct = std::ranges::count(result.answer.members, wire::Member::Status::kAlive,
                                             [](const auto& entry) { return entry.second.status; });
    if (result.nodes != static_cast<std::uint64_t>(distinct))
      arena_.complain(
          fmt::format("a collect counted {} nodes, of which {} were distinct", result.nodes, distinct));
  });
}

void Inquirer::count_beacons(Node& node, Host host) {
  node.streams().collect(last_hour_of(kBeacon, "life"),
                         expect<QuantileReport>(host, [this](const QuantileReport& report) {
                           for (const auto& [life, sketch] : report.answer.groups)
                             require(sketch.weight() == 1, "a collect counted a row twice");
                         }));
}

void Inquirer::place(Node& node, Host host, bool is_healed) {
  const std::size_t replicas = std::min<std::size_t>(3, arena_.simulation.hosts_up().size());
  const Done<Placement> check = expect<Placement>(host, [this, replicas](const Placement& placement) {
    std::set<NodeId> distinct;
    for (const Placement::Choice& choice : placement.replicas) distinct.insert(choice.peer.contact.id);
    require(distinct.size() == replicas, "a placement has the wrong number of nodes");
  });
  node.places().place({.replicas = replicas}, std::nullopt, [=, this](const Outcome<Placement>& outcome) {
    require(!is_healed || std::holds_alternative<Placement>(outcome), "a healed fleet has no placement");
    check(outcome);
  });
}

void Inquirer::examine() {
  Simulation& simulation = arena_.simulation;
  const std::vector<Host> live = simulation.hosts_up();
  const Host asker = live[arena_.random.below(live.size())];
  simulation.call(asker, [&](Node& node) { place(node, asker, true); });
  examine_quantiles(asker, live);
  examine_overlay(asker, live);
  const auto all_answered = [this] {
    return std::ranges::all_of(unanswered_, [](const auto& entry) { return entry.second == 0; });
  };
  require(simulation.run_until(all_answered, 5min), "a question was never answered");
}

void Inquirer::examine_quantiles(Host asker, const std::vector<Host>& live) {
  Simulation& simulation = arena_.simulation;
  std::vector<double> all;
  for (const Host host : live) {
    std::vector<double> values(1 + arena_.random.below(20));
    for (double& value : values) value = all.emplace_back(std::exp(arena_.random.between(-5.0, 15.0)));
    give(host, kSample, std::move(values));
  }
  std::ranges::sort(all);
  const auto count = static_cast<double>(all.size());
  const auto report = await<QuantileReport>(simulation, asker, [](Node& node, Done<QuantileReport> done) {
    node.streams().collect(gossip_topic(), std::move(done));
  });
  const Distribution found = report.overall().distribution();
  require(found.weight() == count &&
              std::abs((found.quantile(0.5).value / all[(all.size() - 1) / 2]) - 1) <= 0.01,
          "a healed fleet has the wrong median");

  if (simulation.config(0).gossiped.empty()) return;
  const auto gossip_agrees = [&] {
    QuantileReport heard;
    try {
      simulation.call(asker, [&](Node& node) { heard = node.streams().gossiped(gossip_topic()); });
    } catch (const std::runtime_error&) {
      return false;
    }
    return std::abs((heard.overall().weight() * heard.scale / count) - 1) <= 0.02;
  };
  ++arena_.trial.counts["gossips checked"];
  require(simulation.run_until(gossip_agrees, 15min, 2s), "gossip does not come to the fleet's count");
}

void Inquirer::examine_overlay(Host asker, const std::vector<Host>& live) {
  Simulation& simulation = arena_.simulation;
  const NodeId key{arena_.random()};
  const auto id_of = [&](Host host) { return simulation.node(host).fleet().env.self(); };
  const Host owner = std::ranges::min(live, {}, [&](Host host) { return bits(id_of(host)) - bits(key); });
  const auto found = await<std::optional<Owner>>(simulation, asker, [&](Node& node, const auto& done) {
    node.fleet().overlay.router.lookup(key, done);
  });
  require(found && found->contact.id == id_of(owner), "a healed fleet finds the wrong owner");

  const auto geography = await<Geography>(
      simulation, asker, [](Node& node, const auto& done) { node.places().sites(std::nullopt, done); });
  require(geography.nodes.size() == live.size(), "the sites of a healed fleet leave out nodes");

  const auto lives = await<Coverage>(simulation, asker, [](Node& node, const auto& done) {
    node.members().lifetimes([done](const auto& /*answer*/, const Coverage& coverage) { done(coverage); });
  });
  require(lives.nodes == live.size(), "the lifetimes of a healed fleet leave out nodes");
}

}  // namespace hearsay::sim
