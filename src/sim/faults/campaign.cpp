#include "sim/faults/campaign.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "sim/faults/random_watches.hpp"

namespace hearsay::sim {
namespace {

// Long enough for a seed's slowest retry and then an alert's hold.
constexpr Duration kTimeToConverge = 15min;
constexpr Duration kStaysConvergedFor = 10s;
// After this long in a minority, no node may still say `ok`.
constexpr Duration kTimeToNoticeCut = 30s;

class Campaign {
 public:
  Campaign(std::uint64_t seed, const TrialOptions& options)
      : options_(options),
        simulation_(seed),
        random_(simulation_.random()),
        central_(simulation_),
        watches_(random_) {}

  Trial run() {
    build_fleet();
    for (const Time end = simulation_.now() + options_.faults_for;
         simulation_.now() < end && !trial_.complaint;) {
      step();
      simulation_.run_for(random_.between(0s, 400ms));
    }
    stop_faults();
    converge();
    trial_.trace_hash = simulation_.trace_hash();
    return trial_;
  }

 private:
  void say(const std::string& what) const {
    if (options_.narrate)
      options_.narrate(fmt::format("{:9.3f} {}", seconds(simulation_.now().time_since_epoch()), what));
  }

  void complain(const std::string& what) {
    if (!trial_.complaint) trial_.complaint = what;
    say("WRONG: " + what);
  }

  void build_fleet() {
    // Small fleets are the common case and Chord's weak one.
    const double most =
        std::min(static_cast<double>(options_.most_nodes), random_.chance(0.85) ? 20.0 : 200.0);
    trial_.nodes = 1 + static_cast<std::size_t>(random_.uniform() * most);
    const std::uint64_t geography = random_();
    const Duration longest = random_.chance(0.5) ? 2ms : 80ms;
    simulation_.network.delay = [=](Host a, Host b) {
      return Random(geography + (a * b) + a + b).between(100us, longest);
    };
    shake_network();
    simulation_.on_event.listen([this](Host host, const Event& event) { observe(host, event); });
    simulation_.on_down.listen([this](Host host) {
      std::erase_if(firing_, [&](const auto& key) { return std::get<0>(key) == host; });
    });

    NodeConfig config;
    if (random_.chance(0.1)) config.key = wire::Key{};
    for (Host host = 0; host < trial_.nodes; ++host) {
      simulation_.add(
          config, random_.chance(0.5) ? std::vector<Host>{0} : std::vector<Host>{0, random_.below(host + 1)});
      simulation_.at(Time(random_.between(0s, 3s)), [this, host] { start(host); });
    }
    simulation_.run_for(5s);
    for (int i = 0; i < 3; ++i) edit_watch(random_.below(trial_.nodes), true);
  }

  void shake_network() {
    Network& network = simulation_.network;
    network.loss = random_.chance(0.3) ? 0 : random_.between(0.0, random_.chance(0.8) ? 0.1 : 0.3);
    network.duplication = random_.between(0.0, 0.05);
    network.jitter = random_.between(0s, random_.chance(0.9) ? 20ms : 600ms);
    say(fmt::format("loss {:.2f}, jitter {}", network.loss, format_duration(network.jitter)));
  }

  void start(Host host) {
    simulation_.start(host);
    ids_.insert(simulation_.node(host).fleet().env.self());
  }

  void step() {
    const Host host = random_.below(trial_.nodes);
    const bool usable = simulation_.is_up(host) && !simulation_.is_paused(host);
    const double roll = random_.uniform();
    if (roll < 0.55) {
      feed(random_.chance(0.2) ? 1 : 0.1);
    } else if (roll < 0.60) {
      watches_.change_regime();
    } else if (roll < 0.75) {
      if (usable) count_members(host);
    } else if (roll < 0.78) {
      if (usable) edit_watch(host, random_.chance(0.8));
    } else if (roll < 0.80) {
      if (usable) refit(host);
    } else {
      inject_fault(host);
    }
  }

  void feed(double share) {
    for (const Host host : simulation_.hosts_up()) {
      if (simulation_.is_paused(host) || !random_.chance(share)) continue;
      central_.feed(host, std::string(RandomWatches::kStream), watches_.rows(host));
    }
  }

  void inject_fault(Host host) {
    const double roll = random_.uniform();
    if (roll < 0.35) {
      take_down(random_.chance(0.3) ? root().value_or(host) : host);
    } else if (roll < 0.55) {
      say(fmt::format("start host {}", host));
      start(host);
    } else if (roll < 0.70) {
      say(fmt::format("pause host {}", host));
      simulation_.pause(host, random_.between(0s, 6s));
    } else if (roll < 0.75) {
      if (host != 0) say(fmt::format("new address for host {}", host));
      if (host != 0) simulation_.move(host);
    } else if (roll < 0.85) {
      shake_network();
    } else if (!simulation_.network.is_cut) {
      cut();
    } else if (random_.chance(0.3)) {
      heal();
    }
  }

  [[nodiscard]] std::optional<Host> root() const {
    const std::vector<Host> up = simulation_.hosts_up();
    if (up.empty()) return std::nullopt;
    return std::ranges::max(up, {}, [this](Host host) { return simulation_.node(host).fleet().env.self(); });
  }

  void take_down(Host host) {
    const bool politely = random_.chance(0.2) && !simulation_.is_paused(host);
    const bool loses_disk = host != 0 && random_.chance(0.1);
    say(fmt::format("{} host {}{}", politely ? "stop" : "crash", host, loses_disk ? " and wipe it" : ""));
    politely ? simulation_.stop(host) : simulation_.crash(host);
    if (loses_disk) {
      simulation_.disk(host) = {};
      std::erase_if(acknowledged_, [&](const auto& edit) { return edit.host == host; });
    }
    if (random_.chance(0.7)) {
      simulation_.at(simulation_.now() + random_.between(0s, random_.chance(0.5) ? 300ms : 15s),
                     [this, host] {
                       if (!faults_stopped_) start(host);
                     });
    }
  }

  void cut() {
    const double share = random_.between(0.1, 0.6);
    sides_.clear();
    for (Host host = 0; host < trial_.nodes; ++host) sides_.push_back(random_.chance(share));
    const std::uint64_t pairs = random_();
    const double kind = random_.uniform();
    clean_cut_since_ = kind < 0.7 ? simulation_.now() : kNever;
    say(kind < 0.7 ? "partition" : (kind < 0.85 ? "one-way partition" : "cut some pairs"));
    simulation_.network.is_cut = [=, this](Host a, Host b) {
      if (kind < 0.85) return sides_[a] != sides_[b] && (kind < 0.7 || sides_[a]);
      return a != b && Random(pairs + (a * b) + a + b).chance(0.2);
    };
  }

  void heal() {
    say("heal");
    simulation_.network.is_cut = nullptr;
    if (std::exchange(clean_cut_since_, kNever) > simulation_.now() - kTimeToNoticeCut) return;
    for (const Host host : simulation_.hosts_up()) {
      const Node& node = simulation_.node(host);
      const auto side = static_cast<std::uint64_t>(std::ranges::count(sides_, sides_[host]));
      if (side * 2 > node.fleet().census.coverage().expected) continue;
      for (const auto& [name, running] : node.watches().running()) {
        if (running.board.status().state == State::kOk)
          complain(fmt::format("host {} says ok in a minority", host));
      }
    }
  }

  void edit_watch(Host host, bool adds) {
    const std::string name = fmt::format("w{}", random_.below(4));
    const auto definition = watches_.define(options_.algorithm);
    say(fmt::format("host {} {} {}: {}", host, adds ? "adds" : "removes", name, definition.spec.rule));
    if (!simulation_.is_up(host) || !simulation_.node(host).fleet().overlay.seeds.joined()) return;
    simulation_.call(host, [&](Node& node) {
      const auto ignore = [](const auto& /*outcome*/) {};
      if (adds) {
        node.desk().add(name, definition.spec, definition.model, ignore);
      } else if (node.watches().running().contains(name)) {
        node.desk().remove(name, ignore);
      }
    });
    const std::string key = std::string(kWatchPrefix) + name;
    acknowledged_.push_back({host, key, simulation_.node(host).fleet().registry.stamp_of(key)});
  }

  void refit(Host host) {
    simulation_.call(host, [](Node& node) {
      for (const auto& [name, running] : node.watches().running()) {
        if (running.watch.rule().formula) node.desk().refit(name, [](const auto& /*outcome*/) {});
      }
    });
  }

  // The list of members merges by id, so a node that was counted twice makes the count exceed the list.
  void count_members(Host host) {
    simulation_.call(host, [this](Node& node) {
      node.fleet().collect.ask(wire::MembersQuery{}, wire::Purpose::kQuery, [this](const auto& result) {
        ++trial_.collects;
        const auto distinct = std::ranges::count(result.answer.members, wire::Member::Status::kAlive,
                                                 [](const auto& entry) { return entry.second.status; });
        if (result.nodes != static_cast<std::uint64_t>(distinct)) {
          complain(
              fmt::format("a collect counted {} nodes, of which {} were distinct", result.nodes, distinct));
        }
      });
    });
  }

  void observe(Host host, const Event& event) {
    if (event.kind != Event::Kind::kMember) {
      say(fmt::format("  host {}: {} [{}] {} {}", host, event.subject, event.group.value_or(""), event.state,
                      event.detail));
    }
    if (event.kind == Event::Kind::kFatal) complain(event.detail);
    if (event.kind == Event::Kind::kRule) {
      std::erase_if(firing_, [&](const auto& key) {
        return std::get<0>(key) == host && std::get<1>(key) == event.subject;
      });
    }
    if (event.kind != Event::Kind::kState) return;
    const auto key = std::tuple(host, event.subject, event.group.value_or(""));
    if (event.state == "firing") {
      ++trial_.alerts;
      firing_.insert(key);
    } else if (firing_.erase(key) > 0 && event.state != "ok") {
      complain(fmt::format("at host {}, {} went from firing to {} without resolving", host, event.subject,
                           event.state));
    }
  }

  void stop_faults() {
    if (simulation_.network.is_cut) heal();
    say("faults stop");
    faults_stopped_ = true;
    simulation_.network = {.delay = simulation_.network.delay};
    // Host 0 is the seed of all, so with it up the live nodes can always find each other.
    start(0);
    for (Host host = 1; host < trial_.nodes; ++host) {
      if (random_.chance(0.6)) start(host);
    }
    feed(0.5);
  }

  [[nodiscard]] Complaint check_edits() const {
    const Registry& registry = simulation_.node(0).fleet().registry;
    for (const Edit& edit : acknowledged_) {
      if (simulation_.is_up(edit.host) && registry.stamp_of(edit.key) < edit.stamp)
        return "an edit of " + edit.key + " was lost";
    }
    const std::uint64_t expected = simulation_.node(0).fleet().census.coverage().expected;
    if (expected > ids_.size())
      return fmt::format("{} nodes are expected, but only {} ever ran", expected, ids_.size());
    return std::nullopt;
  }

  void converge() {
    const Time began = simulation_.now();
    Time right_since = kNever;
    bool healed = false;
    std::uint64_t messages_before = 0;
    Complaint wrong;
    while (!trial_.complaint && simulation_.now() - kStaysConvergedFor < right_since) {
      wrong = check_ring(simulation_);
      if (!wrong) wrong = check_tree(simulation_);
      if (!wrong) wrong = check_registry(simulation_);
      if (!wrong) wrong = check_edits();
      if (!wrong) wrong = check_verdicts(simulation_, central_);
      if (!wrong && !std::exchange(healed, true)) trial_.healed_after = simulation_.now() - began;
      if (!wrong) wrong = check_states(simulation_, central_);
      const std::uint64_t messages = simulation_.sent(wire::Purpose::kWatch).messages;
      if (std::exchange(messages_before, messages) != messages && !wrong)
        wrong = "the monitors do not come to rest";
      right_since = wrong ? kNever : std::min(right_since, simulation_.now());
      if (wrong && simulation_.now() - began > kTimeToConverge) complain(*wrong);
      simulation_.run_for(simulation_.now() - began < 1min ? 2s : 10s);
    }
  }

  struct Edit {
    Host host;
    std::string key;
    wire::Stamp stamp;
  };

  const TrialOptions& options_;
  Simulation simulation_;
  Random& random_;
  Central central_;
  RandomWatches watches_;
  Trial trial_;
  std::set<NodeId> ids_;
  std::vector<Edit> acknowledged_;
  std::set<std::tuple<Host, std::string, std::string>> firing_;
  std::vector<bool> sides_;
  Time clean_cut_since_ = kNever;
  bool faults_stopped_ = false;
};

}  // namespace

Trial run_trial(std::uint64_t seed, const TrialOptions& options) { return Campaign(seed, options).run(); }

}  // namespace hearsay::sim
