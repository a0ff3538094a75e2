#include <algorithm>
#include <set>

#include "experiments/lifetimes/churn.hpp"
#include "experiments/study.hpp"
#include "experiments/topology.hpp"
#include "hearsay/moments.hpp"

// The slides' Chord experiment: nodes come and go, and all look up random keys.
namespace hearsay::sim {
namespace {

using enum wire::Purpose;

struct Setup {
  // An algorithm's name may end with its setting, as in "fixed 30s" or "adaptive 2%".
  Setup(Fields fields, const std::string& algorithm)
      : topology(fields.section("network")),
        churn(fields.section("churn")),
        warm_up(fields.duration("warm_up", 1000s)),
        duration(std::max<Duration>(1s, fields.duration("duration", 5000s))),
        lookup_every(std::max<Duration>(100ms, fields.duration("lookup_every", 60s))),
        config{.profile = topology.suit({})} {
    fields.expect_no_more();
    const std::size_t space = algorithm.find(' ');
    config.profile.finger_upkeep = finger_upkeep_named(algorithm.substr(0, space));
    if (space == std::string::npos) return;
    if (algorithm.ends_with('%')) {
      const auto share = parse_number(algorithm.substr(space + 1, algorithm.size() - space - 2)).value_or(0);
      if (share <= 0 || share > 50) throw InputError("the stale share is above 0% and at most 50%");
      config.profile.stale_share = share / 100;
    } else {
      config.profile.finger_refresh = std::max<Duration>(1s, parse_duration(algorithm.substr(space + 1)));
    }
  }

  Topology topology;
  Churn churn;
  Duration warm_up;
  Duration duration;
  Duration lookup_every;
  NodeConfig config;
};

class Experiment {
 public:
  Experiment(const Setup& setup, std::uint64_t seed)
      : setup_(setup), simulation_(seed), churn_random_(~seed), random_(seed * 3) {
    simulation_.keeps_disks = setup.churn.restarts_hosts();
    simulation_.on_up.listen([this](Host host) { enrol(host); });
    simulation_.on_down.listen([this](Host host) {
      std::erase_if(live_, [host](const auto& entry) { return entry.second == host; });
    });
    setup.topology.build(simulation_, setup.config);
  }

  Measurement run(const Study::Advance& advance) {
    setup_.churn.start(simulation_, setup_.config, churn_random_);
    const auto run_for = [&](Duration length) {
      for (const Time end = simulation_.now() + length; simulation_.now() < end;) {
        look_up();
        simulation_.run_for(1s);
        node_seconds_ += static_cast<double>(live_.size());
        advance(1 / seconds(setup_.warm_up + setup_.duration));
      }
    };
    run_for(setup_.warm_up);
    const auto before = totals();
    node_seconds_ = 0;
    failed_ = wrong_ = hops_ = took_ = {};
    run_for(setup_.duration);

    Measurement result{.trace_hash = simulation_.trace_hash()};
    for (const auto& [name, total] : totals())
      result.figures[name] = 60 * static_cast<double>(total - before.at(name)) / std::max(1.0, node_seconds_);
    result.figures.insert({{"failed_hops", 100 * failed_.mean},
                           {"wrong", 100 * wrong_.mean},
                           {"hops", hops_.mean},
                           {"lookup_ms", took_.mean}});
    if (const auto fit = live_.empty() ? std::nullopt : overlay(live_.rbegin()->second).peers.lifetimes)
      result.figures.insert({{"shape", fit->shape}, {"mean_s", fit->mean()}});
    return result;
  }

 private:
  [[nodiscard]] const Overlay& overlay(Host host) const { return simulation_.node(host).fleet().overlay; }

  [[nodiscard]] std::map<std::string, std::uint64_t> totals() const {
    return {{"finger_messages", simulation_.sent(kFingers).messages},
            {"finger_bytes", simulation_.sent(kFingers).bytes},
            {"maintenance", simulation_.sent(kRing).messages + simulation_.sent(kTree).messages},
            {"pings", simulation_.sent(kLiveness).datagrams},
            {"all_bytes", simulation_.sent().bytes - simulation_.sent(kQuery).bytes},
            {"drops", simulation_.undelivered()}};
  }

  void enrol(Host host) {
    simulation_.call(host, [this, host](Node& node) {
      live_[node.fleet().env.self()] = host;
      node.fleet().overlay.router.hopped.listen(
          [this](NodeId peer) { failed_.add(live_.contains(peer) ? 0 : 1); });
    });
  }

  void look_up() {
    for (const auto& [id, host] : live_) {
      if (!random_.chance(1 / seconds(setup_.lookup_every)) || !overlay(host).seeds.joined()) continue;
      const NodeId key{random_()};
      simulation_.call(host, [this, key](Node& node) {
        node.fleet().overlay.router.lookup(key, [this, key, began = simulation_.now()](const auto& owner) {
          const auto after = live_.lower_bound(key);
          wrong_.add(owner && owner->contact.id == (after == live_.end() ? live_.begin() : after)->first ? 0
                                                                                                         : 1);
          if (!owner) return;
          hops_.add(owner->hops);
          took_.add(1000 * seconds(simulation_.now() - began));
        });
      });
    }
  }

  const Setup& setup_;
  Simulation simulation_;
  Random churn_random_;
  Random random_;
  std::map<NodeId, Host> live_;
  double node_seconds_ = 0;
  Moments failed_;
  Moments wrong_;
  Moments hops_;
  Moments took_;
};

}  // namespace

Study chord_study() {
  return {
      .name = "chord",
      .algorithms = {"fixed 30s", "log-squared", "adaptive"},
      .columns = {{"finger_messages", "FINGERS", "{:.1f}", "Finger messages, for a node and minute"},
                  {"maintenance", "MAINTENANCE", "{:.1f}", "Ring and tree messages, for a node and minute"},
                  {"pings", "PINGS", "{:.0f}", "Liveness datagrams, for a node and minute"},
                  {"drops", "DROPS", "{:.1f}", "Datagrams sent to the dead, for a node and minute"},
                  {"failed_hops", "FAILED HOPS %", "{:.2f}", "Hops of lookups sent to the dead, %"},
                  {"wrong", "WRONG %", "{:.2f}"},
                  {"hops", "HOPS", "{:.2f}", "Hops to the owner"},
                  {"lookup_ms", "MS", "{:.0f}", "Milliseconds for a lookup"},
                  {"shape", "SHAPE", "{:.2f}"},
                  {"mean_s", "MEAN S", "{:.0f}"}},
      .note =
          "The first four are for a node and minute. WRONG lookups ended at another node than the owner, or "
          "at none. SHAPE and MEAN S are the fleet's own estimate of its lifetimes.",
      .plan = Study::plan_with<Setup, Experiment>};
}

}  // namespace hearsay::sim
