#include "experiments/replay.hpp"

#include <fmt/core.h>

#include "sim/central.hpp"
#include "sim/fleets.hpp"

namespace hearsay::sim {
namespace {

constexpr const char* kName = "replay";
// Simulated time for each period: enough for every wait that could delay a state.
constexpr Duration kPeriod = Announcer::kHold + 1min;
constexpr Duration kReadBeforeEnd = 15s;

ReplayedPeriod read(Simulation& simulation, const Central& central) {
  const WatchReport report = show_watch(simulation, 0, kName);
  ReplayedPeriod period{
      .state = report.summary.status.state,
      .reason = report.summary.status.reason,
      .value = report.overall.judgement.value,
      .agreeing = central.agreeing(kName, central.truth(watch_at(simulation, 0, kName).watch)),
      .rows = report.overall.reading.tally.rows,
      .model_version = report.models.empty() ? 0 : report.models.back().version};
  for (const GroupReport& group : report.groups) {
    if (group.status.state == State::kFiring) period.firing_groups.push_back(group.group);
  }
  return period;
}

}  // namespace

Replayed replay(const Recording& recording, WatchSpec spec, const std::optional<LinearModel>& model,
                std::uint64_t seed, const std::function<void(double)>& progress) {
  // Each period's rows leave this window at the moment that the next period's arrive.
  spec.rows = 0;
  spec.window = kPeriod;
  const Rule rule = spec.compile();

  Simulation simulation(seed);
  Central central(simulation);
  for (const std::string& name : recording.node_names)
    simulation.add({.name = name, .profile = with_slow_upkeep({})}, {0});
  form_fleet(simulation);
  add_watch(simulation, 0, kName, spec, model);
  bool fired = false;
  simulation.on_event.listen(
      [&](Host /*host*/, const Event& event) { fired = fired || event.state == "firing"; });

  const Time start = simulation.now() + 1s;
  for (std::size_t period = 0; period < recording.periods.size(); ++period) {
    simulation.at(start + (kPeriod * period), [&, period] {
      recording.deal(period, simulation.size(), rule, std::bind_front(&Central::feed, &central));
    });
  }
  Replayed replayed;
  simulation.run_until(start);
  if (rule.formula && !model) {
    try {
      replayed.first_model = refit_watch(simulation, 0, kName).models.back();
    } catch (const Failure& failure) {
      throw InputError(
          fmt::format("cannot fit a model on the first period: {}. Choose longer periods with --every, "
                      "or give one with --model",
                      failure.what()));
    }
  }
  for (std::size_t period = 1; period <= recording.periods.size(); ++period) {
    simulation.run_until(start + (kPeriod * period) - kReadBeforeEnd);
    ReplayedPeriod& result = replayed.periods.emplace_back(read(simulation, central));
    result.fired = std::exchange(fired, false) || result.state == State::kFiring;
    result.traffic = simulation.sent_for_watches() - replayed.traffic;
    replayed.traffic += result.traffic;
    progress(static_cast<double>(period) / static_cast<double>(recording.periods.size()));
  }
  replayed.skipped = recording.undealt + show_watch(simulation, 0, kName).skipped;
  return replayed;
}

}  // namespace hearsay::sim
