#include "sim/faults/campaign.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "sim/faults/editor.hpp"
#include "sim/faults/inquirer.hpp"
#include "sim/faults/saboteur.hpp"

namespace hearsay::sim {
namespace {

// Long enough for a seed's slowest retry and then an alert's hold.
constexpr Duration kTimeToConverge = 15min;
constexpr Duration kStaysConvergedFor = 10s;

class Campaign {
 public:
  Campaign(std::uint64_t seed, const TrialOptions& options) : arena_(seed, options) {}

  Trial run() {
    try {
      build_fleet();
      for (const Time end = simulation_.now() + arena_.options.faults_for;
           simulation_.now() < end && !trial_.complaint;) {
        step();
        simulation_.run_for(random_.between(0s, 400ms));
      }
      saboteur_.relent();
      feed(0.5);
      converge();
      if (!trial_.complaint) inquirer_.examine();
    } catch (const std::exception& error) {
      arena_.complain(error.what());
    }
    if (trial_.complaint) describe_fleet();
    trial_.trace_hash = simulation_.trace_hash();
    return trial_;
  }

 private:
  void build_fleet() {
    // Small fleets are the common case and Chord's weak one.
    const double most =
        std::min(static_cast<double>(arena_.options.most_nodes), random_.chance(0.85) ? 20.0 : 200.0);
    trial_.nodes = 1 + static_cast<std::size_t>(random_.uniform() * most);
    const std::uint64_t geography = random_();
    const Duration longest = random_.chance(0.5) ? 2ms : 80ms;
    simulation_.network.delay = [=](Host a, Host b) {
      return Random(geography + (a * b) + a + b).between(100us, longest);
    };
    saboteur_.shake_network();
    simulation_.on_event.listen([this](Host host, const Event& event) { observe(host, event); });
    simulation_.on_down.listen([this](Host host) {
      std::erase_if(firing_, [&](const auto& key) { return std::get<0>(key) == host; });
    });

    NodeConfig config{.profile = profile_named(random_.chance(0.1) ? "wan" : "lan")};
    if (random_.chance(0.3)) arena_.key_file = wire::Key{};
    if (random_.chance(0.1)) config.gossiped = {Inquirer::gossip_topic()};
    const double declining = random_.chance(0.1) ? 0.3 : 0;
    for (Host host = 0; host < trial_.nodes; ++host) {
      config.declines_children = random_.chance(declining);
      simulation_.add(
          config, random_.chance(0.5) ? std::vector<Host>{0} : std::vector<Host>{0, random_.below(host + 1)});
      simulation_.at(Time(random_.between(0s, 3s)), [this, host] { saboteur_.start(host); });
    }
    simulation_.run_for(5s);
    for (int i = 0; i < 3; ++i) editor_.edit_watch(random_.below(trial_.nodes), true);
  }

  void step() {
    const Host host = random_.below(trial_.nodes);
    const double roll = random_.uniform();
    if (roll < 0.45) {
      feed(random_.chance(0.2) ? 1 : 0.1);
    } else if (roll < 0.50) {
      watches_.change_regime();
    } else if (roll < 0.70) {
      saboteur_.strike(host);
    } else if (!arena_.is_usable(host)) {
      return;
    } else if (roll < 0.88) {
      inquirer_.ask(host);
    } else if (roll < 0.92) {
      editor_.edit_watch(host, random_.chance(0.8));
    } else if (roll < 0.94) {
      editor_.refit(host);
    } else if (arena_.key_file || random_.chance(0.1)) {
      editor_.administer(host);
    }
  }

  void feed(double share) {
    for (const Host host : simulation_.hosts_up()) {
      if (simulation_.is_paused(host) || !random_.chance(share)) continue;
      central_.feed(host, std::string(RandomWatches::kStream), watches_.rows(host));
    }
  }

  void observe(Host host, const Event& event) {
    if (event.kind != Event::Kind::kMember) {
      arena_.say(fmt::format("  host {}: {} [{}] {} {}", host, event.subject, event.group.value_or(""),
                             event.state, event.detail));
    }
    if (event.kind == Event::Kind::kFatal) arena_.complain(event.detail);
    if (event.kind == Event::Kind::kRule) {
      std::erase_if(firing_, [&](const auto& key) {
        return std::get<0>(key) == host && std::get<1>(key) == event.subject;
      });
    }
    if (event.kind != Event::Kind::kState) return;
    if (event.state == "forgotten") ++trial_.counts["groups forgotten"];
    const auto key = std::tuple(host, event.subject, event.group.value_or(""));
    if (event.state == "firing") {
      ++trial_.counts["alerts shown"];
      firing_.insert(key);
    } else if (firing_.erase(key) > 0 && event.state != "ok") {
      arena_.complain(fmt::format("at host {}, {} went from firing to {} without resolving", host,
                                  event.subject, event.state));
    }
  }

  [[nodiscard]] Complaint check_expected() const {
    const std::uint64_t expected = simulation_.node(0).fleet().census.coverage().expected;
    if (expected <= saboteur_.ids_ever()) return std::nullopt;
    return fmt::format("{} nodes are expected, but only {} ever ran", expected, saboteur_.ids_ever());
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
      if (!wrong) wrong = editor_.check();
      if (!wrong) wrong = check_expected();
      if (!wrong) wrong = check_verdicts(simulation_, central_);
      if (!wrong && !std::exchange(healed, true)) trial_.healed_after = simulation_.now() - began;
      if (!wrong) wrong = check_states(simulation_, central_);
      const std::uint64_t messages = simulation_.sent(wire::Purpose::kWatch).messages;
      if (std::exchange(messages_before, messages) != messages && !wrong)
        wrong = "the monitors do not come to rest";
      right_since = wrong ? kNever : std::min(right_since, simulation_.now());
      if (wrong && simulation_.now() - began > kTimeToConverge) arena_.complain(*wrong);
      simulation_.run_for(simulation_.now() - began < 1min ? 2s : 10s);
    }
  }

  void describe_fleet() const {
    std::map<NodeId, std::string> names{{NodeId{}, "none"}};
    for (const Host host : simulation_.hosts_up())
      names[simulation_.node(host).fleet().env.self()] = std::to_string(host);
    const auto list = [&](auto&& ids) {
      std::string text;
      for (const NodeId id : ids) text += " " + (names.contains(id) ? names.at(id) : to_string(id));
      return text;
    };
    for (const Host host : simulation_.hosts_up()) {
      const Fleet& fleet = simulation_.node(host).fleet();
      const Overlay& overlay = fleet.overlay;
      arena_.say(fmt::format("host {} ({}) counts {} of {}; parent{}, children{}; alive{}; failed{}", host,
                             to_string(fleet.env.self()), fleet.census.coverage().nodes,
                             fleet.census.coverage().expected, list(std::array{overlay.tree.parent()}),
                             list(std::views::keys(overlay.tree.children())), list(overlay.peers.alive()),
                             list(std::views::keys(overlay.peers.failed()))));
    }
  }

  Arena arena_;
  Simulation& simulation_ = arena_.simulation;
  Random& random_ = arena_.random;
  Trial& trial_ = arena_.trial;
  Central central_{simulation_};
  RandomWatches watches_{random_};
  Saboteur saboteur_{arena_};
  Editor editor_{arena_, watches_};
  Inquirer inquirer_{arena_};
  std::set<std::tuple<Host, std::string, std::string>> firing_;
};

}  // namespace

Trial run_trial(std::uint64_t seed, const TrialOptions& options) { return Campaign(seed, options).run(); }

}  // namespace hearsay::sim
