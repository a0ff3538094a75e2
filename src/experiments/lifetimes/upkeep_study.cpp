#include <fmt/core.h>

#include <algorithm>
#include <boost/random/lognormal_distribution.hpp>

#include "experiments/study.hpp"
#include "experiments/topology.hpp"
#include "hearsay/moments.hpp"
#include "json/watch_json.hpp"
#include "sim/fleets.hpp"

// What a fleet with quiet watches costs, and how quickly it notices a breach and a crash.
namespace hearsay::sim {
namespace {

constexpr Duration kFeedEvery = 10s;
constexpr std::size_t kFeedSlices = 100;
constexpr std::size_t kRowsPerFeed = 10;
constexpr double kThreshold = 1000;
constexpr Duration kPatience = 30min;

struct Setup {
  Setup(Fields fields, const std::string& algorithm)
      : topology(fields.section("network")),
        profile(profile_named(algorithm)),
        watches(fields.whole("watches", 1, 1, limits::kWatches)),
        warm_up(fields.duration("warm_up", 10min)),
        duration(std::max<Duration>(1s, fields.duration("duration", 1h))),
        pause(fields.duration("pause", 0s)),
        crashes(fields.whole("crashes", 0, 0, topology.nodes() > 1 ? topology.nodes() : 0)),
        declining(fields.number("declining", 0, 0, 1)) {
    if (fields.flag("stretch_timeouts", false)) profile = topology.suit(profile);
    if (fields.flag("settled_coordinates", false)) profile.probe_first = profile.probe_rest;
    fields.expect_no_more();
  }

  Topology topology;
  Profile profile;
  std::size_t watches;
  Duration warm_up;
  Duration duration;
  Duration pause;
  std::size_t crashes;
  double declining;
};

class Experiment {
 public:
  Experiment(const Setup& setup, std::uint64_t seed) : setup_(setup), simulation_(seed), random_(~seed) {
    simulation_.keeps_disks = setup.crashes > 0;
    simulation_.on_event.listen([this](Host /*host*/, const Event& event) {
      if (event.kind == Event::Kind::kMember && event.state == "failed") ++failures_;
      if (event.kind == Event::Kind::kState && event.subject == "w0") ++states_[event.state];
    });
    setup.topology.build(simulation_, {.profile = setup.profile}, setup.declining);
  }

  Measurement run(const Study::Advance& advance) {
    for (std::size_t watch = 0; watch < setup_.watches; ++watch) {
      const std::string rule =
          fmt::format("{}(s{}) > {}", watch % 2 == 0 ? "mean" : "p99", watch, kThreshold);
      add_watch(simulation_, 0, fmt::format("w{}", watch), read_watch({{"rule", rule}, {"for", "0s"}}).spec);
    }
    feed_in_turn(0);
    await_state("ok");
    simulation_.run_until(Time(setup_.warm_up));
    measure_rest(advance);
    measure_shape();

    const Time breach = simulation_.now();
    for (Host host = 0; host < simulation_.size(); ++host) feed(host, 0, 100 * kThreshold);
    await_state("firing");
    result_.figures["verdict_s"] = seconds(simulation_.now() - breach);
    measure_crashes();
    result_.figures["simulated_s"] = seconds(simulation_.now().time_since_epoch());
    result_.trace_hash = simulation_.trace_hash();
    return result_;
  }

 private:
  void feed(Host host, std::size_t watch, double median) {
    if (!simulation_.is_up(host) || simulation_.is_paused(host)) return;
    Rows rows{.size = kRowsPerFeed};
    boost::random::lognormal_distribution<double> spread(0, 0.5);
    std::generate_n(std::back_inserter(rows.numbers[kValueColumn]), rows.size,
                    [&] { return median * spread(random_); });
    simulation_.call(host, [&](Node& node) { node.watches().feed(fmt::format("s{}", watch), rows); });
  }

  void feed_in_turn(std::size_t slice) {
    for (Host host = slice; host < simulation_.size(); host += kFeedSlices) {
      for (std::size_t watch = 0; watch < setup_.watches; ++watch) feed(host, watch, kThreshold / 20);
    }
    simulation_.at(simulation_.now() + (kFeedEvery / kFeedSlices),
                   [this, slice] { feed_in_turn((slice + 1) % kFeedSlices); });
  }

  void await_state(const std::string& state) {
    if (!simulation_.run_until([&] { return states_[state] >= simulation_.size(); }, kPatience, 10ms))
      throw Failure("the simulated fleet never showed " + state);
  }

  [[nodiscard]] std::vector<double> bytes_both_ways() const {
    std::vector<double> bytes;
    for (const Host host : simulation_.hosts_up()) {
      const Traffic& traffic = simulation_.node(host).fleet().overlay.link.traffic();
      bytes.push_back(static_cast<double>(traffic.total().bytes + traffic.received_bytes));
    }
    return bytes;
  }

  // Each node is paused about once a minute.
  void measure_rest(const Study::Advance& advance) {
    const std::vector<double> before = bytes_both_ways();
    const Usage sent = simulation_.sent();
    for (Duration gone = 0s; gone < setup_.duration; gone += 100ms) {
      for (Host host = 0; setup_.pause > 0s && host < simulation_.size(); ++host) {
        if (random_.chance(1.0 / 600) && !simulation_.is_paused(host)) simulation_.pause(host, setup_.pause);
      }
      simulation_.run_for(100ms);
      advance(0.1 / seconds(setup_.duration));
    }
    const std::vector<double> after = bytes_both_ways();
    Moments all;
    double worst = 0;
    double worst_declining = 0;
    for (Host host = 0; host < after.size(); ++host) {
      const double monthly =
          (after[host] - before[host]) / 1e6 * seconds(Traffic::kMonth) / seconds(setup_.duration);
      all.add(monthly);
      worst = std::max(worst, monthly);
      if (simulation_.config(host).declines_children) worst_declining = std::max(worst_declining, monthly);
    }
    result_.figures = {{"sent_per_s", static_cast<double>((simulation_.sent() - sent).bytes) / all.weight /
                                          seconds(setup_.duration)},
                       {"mean_mb", all.mean},
                       {"worst_mb", worst},
                       {"false_failures", static_cast<double>(failures_)}};
    if (worst_declining > 0) result_.figures["worst_declining_mb"] = worst_declining;
  }

  void measure_shape() {
    Moments peers;
    std::size_t children = 0;
    std::uint32_t depth = 0;
    for (const Host host : simulation_.hosts_up()) {
      const Overlay& overlay = simulation_.node(host).fleet().overlay;
      peers.add(static_cast<double>(overlay.peers.alive().size()));
      children = std::max(children, overlay.tree.children().size());
      depth = std::max(depth, overlay.tree.subtree().height);
    }
    result_.figures.insert(
        {{"peers", peers.mean}, {"depth", depth}, {"children", static_cast<double>(children)}});
  }

  // Host 0 is the root.
  void measure_crashes() {
    for (std::size_t crash = 0; crash < setup_.crashes; ++crash) {
      const Host victim = crash * simulation_.size() / setup_.crashes;
      simulation_.run_for(random_.between(4 * setup_.profile.parent_check, 8 * setup_.profile.parent_check));
      const Time crashed = simulation_.now();
      simulation_.crash(victim);
      simulation_.run_until([this, before = failures_] { return failures_ > before; }, kPatience, 10ms);
      double& longest = result_.figures["crash_s"];
      longest = std::max(longest, seconds(simulation_.now() - crashed));
      simulation_.start(victim);
    }
  }

  const Setup& setup_;
  Simulation simulation_;
  Random random_;
  std::size_t failures_ = 0;
  std::map<std::string, std::size_t> states_;
  Measurement result_;
};

}  // namespace

Study upkeep_study() {
  return {
      .name = "upkeep",
      .algorithms = {"lan", "wan", "metered"},
      .columns = {{"sent_per_s", "SENT B/S", "{:.1f}", "Bytes that the mean node sends each second"},
                  {"mean_mb", "MB A MONTH", "{:.0f}"},
                  {"worst_mb", "WORST", "{:.0f}"},
                  {"worst_declining_mb", "WORST DECLINING", "{:.0f}"},
                  {"false_failures", "FALSE FAILURES", "{:.0f}"},
                  {"crash_s", "CRASH S", "{:.1f}"},
                  {"verdict_s", "VERDICT S", "{:.1f}", "Seconds from a breach until every node shows it"},
                  {"peers", "PEERS", "{:.0f}", "Peers that the mean node knows"},
                  {"depth", "DEPTH", "{:.0f}", "Depth of the tree"},
                  {"children", "CHILDREN", "{:.0f}"},
                  {"simulated_s", "SIMULATED S", "{:.0f}"}},
      .note =
          "A month's megabytes are sent and received together, IP headers included. CRASH S is the longest "
          "wait until a node is marked failed. CHILDREN is the most that any node has.",
      .plan = Study::plan_with<Setup, Experiment>};
}

}  // namespace hearsay::sim
