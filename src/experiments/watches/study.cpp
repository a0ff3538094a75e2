#include "experiments/study.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "experiments/topology.hpp"
#include "experiments/watches/baselines.hpp"
#include "experiments/watches/observer.hpp"
#include "experiments/watches/workload.hpp"
#include "json/watch_json.hpp"
#include "sim/fleets.hpp"

namespace hearsay::sim {
namespace {

constexpr Duration kSampleEvery = 250ms;
// As in the paper, an epoch is steady after its first fifth.
constexpr int kUnsteadyFifths = 5;
constexpr const char* kTimeAxis = "seconds (1,000 ticks)";
constexpr double kConverged = 0.99;

struct Fault {
  explicit Fault(Fields fields)
      : crashes(fields.choice("kind", {"crash", "partition"}) == 0),
        at(fields.duration("at", 0s)),
        length(fields.duration("for", 1min)),
        share(fields.number("share", 0.1, 0, 1)) {
    fields.expect_no_more();
  }

  bool crashes;
  Duration at;
  Duration length;
  double share;
};

// A case of a scenario, read and checked.
struct Setup {
  Setup(Fields fields, const std::string& algorithm)
      : topology(fields.section("network")),
        workload(Workload::make(fields.section("workload"))),
        periodic(algorithm == "periodic") {
    if (const Json* list = fields.take("faults")) {
      for (const Json& fault : *list) faults.emplace_back(Fields(fault, "[[faults]]"));
    }
    Fields protocol = fields.section("protocol");
    profile = topology.suit(profile_named(protocol.text("profile", "lan")));
    profile.bucket = protocol.duration("bucket", profile.bucket);
    profile.merge_wait = protocol.duration("merge_wait", profile.merge_wait);
    if (profile.bucket < 10ms) throw InputError("in [protocol], the bucket lasts at least 10ms");
    counts_upkeep = protocol.flag("upkeep", !faults.empty());
    if (!counts_upkeep) profile = with_slow_upkeep(profile);
    protocol.expect_no_more();

    const Json* for_all = fields.take("watch");
    const Json* for_dremo = fields.take("dremo");
    for (Json watch : workload->watches()) {
      watch.update({{"for", "0s"}, {"algorithm", periodic ? "lend" : algorithm}});
      if (const auto target = workload->target(); target && algorithm == "dremo") {
        watch.update({{"centre", target->first}, {"spread", target->second}});
      }
      if (for_all != nullptr) watch.merge_patch(*for_all);
      if (for_dremo != nullptr && algorithm == "dremo") watch.merge_patch(*for_dremo);
      watches.push_back(read_watch(watch));
    }
    fields.expect_no_more();
  }

  Topology topology;
  std::unique_ptr<Workload> workload;
  bool periodic;
  std::vector<Fault> faults;
  Profile profile;
  bool counts_upkeep = false;
  std::vector<WatchDefinition> watches;
};

class Experiment {
 public:
  Experiment(Setup& setup, std::uint64_t seed)
      : setup_(setup),
        schedule_(setup.workload->schedule),
        simulation_(seed),
        observer_(simulation_),
        stage_{simulation_, setup.topology.nodes(), Random(~seed),
               [this](Host host, const std::string& stream, const Rows& rows) { feed(host, stream, rows); }} {
  }

  Measurement run(const std::function<void(double)>& advance) {
    prepare();
    const double step = seconds(schedule_.sub_epoch) / seconds(schedule_.epoch * schedule_.epochs);
    stage_.every(schedule_.sub_epoch, schedule_.sub_epoch / 2, [&advance, step] { advance(step); });
    for (std::size_t epoch = 0; epoch < schedule_.epochs; ++epoch) run_epoch(epoch);
    summarise();
    return result_;
  }

 private:
  void feed(Host host, const std::string& stream, const Rows& rows) {
    if (!simulation_.is_up(host)) return;
    simulation_.call(host, [&](Node& node) { node.watches().feed(stream, rows); });
    observer_.data_changed();
  }

  void prepare() {
    // Periodic rounds begin just after the data changes, which is the best that they could do.
    NodeConfig config{.profile = setup_.profile};
    if (setup_.periodic) config.other_monitor = periodic_recomputation(Time(1ms), schedule_.sub_epoch);
    setup_.topology.build(simulation_, config);
    stage_.nodes = simulation_.size();
    for (std::size_t i = 0; i < setup_.watches.size(); ++i) {
      add_watch(simulation_, 0, fmt::format("w{:03}", i), setup_.watches[i].spec, setup_.watches[i].model);
    }
    simulation_.run_for(schedule_.sub_epoch - (simulation_.now().time_since_epoch() % schedule_.sub_epoch));
    began_ = simulation_.now();
    setup_.workload->start(stage_);
    Random chooser(stage_.random());
    for (const Fault& fault : setup_.faults) plan(fault, chooser);
    simulation_.on_event.listen([this](Host host, const Event& event) {
      if (host == 0 && event.kind == Event::Kind::kModel && event.state == "fitted" && measuring_) ++refits_;
    });
  }

  void plan(const Fault& fault, Random& chooser) {
    std::vector<bool> struck;
    struck.reserve(stage_.nodes);
    for (Host host = 0; host < stage_.nodes; ++host) struck.push_back(chooser.chance(fault.share));
    const auto set = [this, struck, crashes = fault.crashes](bool active) {
      if (!crashes)
        simulation_.network.is_cut = [=](Host a, Host b) { return active && struck[a] != struck[b]; };
      for (Host host = 0; crashes && host < stage_.nodes; ++host) {
        if (struck[host]) active ? simulation_.crash(host) : simulation_.start(host);
      }
    };
    simulation_.at(began_ + fault.at, [set] { set(true); });
    simulation_.at(began_ + fault.at + fault.length, [set] { set(false); });
  }

  [[nodiscard]] double rate(std::uint64_t messages, Duration time) const {
    return static_cast<double>(messages) / static_cast<double>(stage_.nodes) /
           (seconds(time) / seconds(schedule_.sub_epoch));
  }

  void run_epoch(std::size_t epoch) {
    const Time start = began_ + (schedule_.epoch * epoch);
    if (epoch == 1) {
      measuring_ = true;
      watch_before_ = simulation_.sent_for_watches();
      alerts_before_ = simulation_.sent(wire::Purpose::kAlert);
      all_before_ = simulation_.sent();
      early_confirmations_ = observer_.confirmations().size();
    }
    std::optional<std::uint64_t> messages_when_steady;
    std::optional<Duration> converged_after;
    // Each sample is taken just before the next step of the data.
    for (Duration age = kSampleEvery; age <= schedule_.epoch; age += kSampleEvery) {
      simulation_.run_until(start + age - 2us);
      const Observer::Sample sample = observer_.sample();
      plot(sample, epoch, age);
      if (!measuring_) continue;
      accuracy_.add(100 * sample.accuracy);
      if (age <= schedule_.epoch / kUnsteadyFifths) {
        if (sample.accuracy < kConverged) converged_after = age + kSampleEvery;
        continue;
      }
      if (!messages_when_steady) messages_when_steady = simulation_.sent_for_watches().messages;
      steady_accuracy_.add(100 * sample.accuracy);
      if (sample.value) steady_value_.add(*sample.value);
    }
    if (messages_when_steady)
      steady_messages_ += simulation_.sent_for_watches().messages - *messages_when_steady;
    if (converged_after) convergence_.add(1000 * seconds(*converged_after));
  }

  void plot(const Observer::Sample& sample, std::size_t epoch, Duration age) {
    if (epoch == 1 && age <= schedule_.epoch / kUnsteadyFifths && age % 1s == 0s) {
      first_change_.plot({"Right verdicts as the second epoch begins, %", kTimeAxis}, seconds(age),
                         100 * sample.accuracy);
    }
    recent_accuracy_.add(100 * sample.accuracy);
    if (recent_accuracy_.weight * seconds(kSampleEvery) < seconds(schedule_.sub_epoch)) return;
    const std::uint64_t messages = simulation_.sent_for_watches().messages;
    const double time = seconds((schedule_.epoch * epoch) + age);
    if (sample.value) result_.plot({"The watched value", kTimeAxis}, time, *sample.value);
    result_.plot({"Verdicts that are right, %", kTimeAxis}, time, std::exchange(recent_accuracy_, {}).mean);
    result_.plot({"Messages for each node and sub-epoch", kTimeAxis}, time,
                 rate(messages - std::exchange(plotted_messages_, messages), schedule_.sub_epoch));
    if (!measuring_ || !setup_.counts_upkeep) return;
    for (const Host host : simulation_.hosts_up())
      push_.add(static_cast<double>(bytes_of_one_push(simulation_.node(host))));
  }

  void summarise() {
    const Usage watch = simulation_.sent_for_watches() - watch_before_;
    const Duration measured = schedule_.epoch * (schedule_.epochs - 1);
    std::map<std::string, double>& figures = result_.figures;
    figures = {{"messages", watch.messages},
               {"confirming", (simulation_.sent(wire::Purpose::kAlert) - alerts_before_).messages},
               {"acks", watch.acks},
               {"bytes", watch.bytes},
               {"rate", rate(watch.messages, measured)},
               {"steady_rate", rate(steady_messages_, measured - (measured / kUnsteadyFifths))},
               {"accuracy", accuracy_.mean},
               {"steady_accuracy", steady_accuracy_.mean}};
    if (convergence_.weight > 0) {
      figures["ticks_to_99"] = convergence_.mean;
      std::ranges::copy(first_change_.curves, std::back_inserter(result_.curves));
    }
    if (setup_.watches.front().spec.refit) {
      figures["refits_per_epoch"] = refits_ / static_cast<double>(schedule_.epochs - 1);
      figures["steady_value"] = steady_value_.mean;
    }
    Moments confirmation;
    for (const Duration wait : std::span(observer_.confirmations()).subspan(early_confirmations_)) {
      confirmation.add(seconds(wait));
      figures["confirmed_after_s"] = confirmation.mean;
      figures["confirmed_after_s_max"] = std::max(figures["confirmed_after_s_max"], seconds(wait));
      figures["breaches"] = confirmation.weight;
    }
    if (setup_.counts_upkeep) {
      const double node_seconds = static_cast<double>(stage_.nodes) * seconds(measured);
      figures["watch_bytes_per_s"] = static_cast<double>(watch.bytes) / node_seconds;
      figures["all_bytes_per_s"] =
          static_cast<double>((simulation_.sent() - all_before_).bytes) / node_seconds;
      figures["push_bytes_per_s"] = push_.mean;
    }
    result_.trace_hash = simulation_.trace_hash();
  }

  Setup& setup_;
  Workload::Schedule schedule_;
  Simulation simulation_;
  Observer observer_;
  Stage stage_;
  Time began_;
  bool measuring_ = false;
  Usage watch_before_;
  Usage alerts_before_;
  Usage all_before_;
  std::uint64_t steady_messages_ = 0;
  std::uint64_t plotted_messages_ = 0;
  std::size_t early_confirmations_ = 0;
  double refits_ = 0;
  Moments accuracy_;
  Moments steady_accuracy_;
  Moments recent_accuracy_;
  Moments steady_value_;
  Moments convergence_;
  Moments push_;
  Measurement first_change_;
  Measurement result_;
};

}  // namespace

Study watch_study() {
  return {.name = "watches",
          .algorithms = {"dremo", "lend"},
          .columns = {{"messages", "MESSAGES", "{:.0f}"},
                      {"confirming", "CONFIRMING", "{:.0f}"},
                      {"rate", "RATE", "{:.3g}", "Messages for each node and sub-epoch", true},
                      {"steady_rate", "STEADY", "{:.3g}", "The same, in steady state", true},
                      {"acks", "ACKS", "{:.0f}"},
                      {"bytes", "BYTES", "{:.3g}"},
                      {"accuracy", "RIGHT %", "{:.2f}"},
                      {"steady_accuracy", "STEADY %", "{:.2f}", "Verdicts that are right in steady state, %"},
                      {"ticks_to_99", "TICKS TO 99%", "{:.0f}"},
                      {"refits_per_epoch", "REFITS", "{:.2f}", "Refits in each epoch"},
                      {"steady_value", "VALUE", "{:.3f}", "The watched value in steady state"},
                      {"watch_bytes_per_s", "WATCH B/S", "{:.1f}"},
                      {"all_bytes_per_s", "ALL B/S", "{:.1f}"},
                      {"push_bytes_per_s", "PUSH B/S", "{:.1f}"},
                      {"confirmed_after_s", "ALERT S", "{:.2f}"},
                      {"confirmed_after_s_max", "AT WORST", "{:.2f}"}},
          .note =
              "RATE is messages for each node and sub-epoch, after the first epoch. STEADY leaves out each "
              "epoch's first fifth.",
          .plan = Study::plan_with<Setup, Experiment>};
}

}  // namespace hearsay::sim
