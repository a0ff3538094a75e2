#include "experiments/watches/observer.hpp"

#include <algorithm>

namespace hearsay::sim {

Observer::Observer(Simulation& simulation) : simulation_(simulation) {
  simulation.on_down.listen([this](Host /*host*/) { rearranged_ = true; });
  simulation.on_event.listen([this](Host /*host*/, const Event& event) {
    rearranged_ = rearranged_ || event.kind == Event::Kind::kRule || event.kind == Event::Kind::kMember;
    stale_ = stale_ || event.kind == Event::Kind::kModel;
  });
}

void Observer::find_watches() {
  for (auto& [name, watched] : watched_) watched.at_nodes.clear();
  for (const Host host : simulation_.hosts_up()) {
    for (const auto& [name, running] : simulation_.node(host).watches().running()) {
      if (running.watch.spec().by.empty()) watched_[name].at_nodes.push_back(&running);
    }
  }
  std::erase_if(watched_, [](const auto& entry) { return entry.second.at_nodes.empty(); });
}

void Observer::judge(Watched& watched) {
  wire::Reading pooled;
  bool past_first_window = false;
  for (const RunningWatch* running : watched.at_nodes) {
    pooled.tally.merge(running->watch.feed().tally(""));
    past_first_window = past_first_window || running->watch.feed().past_first_window();
  }
  const Verdict before = watched.truth.verdict;
  watched.truth = watched.at_nodes.front()->watch.judge("", pooled, past_first_window);
  // It may have happened just after the last sample, so that is where the clock starts.
  if (watched.truth.verdict != before)
    watched.unconfirmed_since = watched.truth.verdict == Verdict::kBreach ? sampled_at_ : kNever;
}

Observer::Sample Observer::sample() {
  if (rearranged_) find_watches();
  std::size_t verdicts = 0;
  std::size_t right = 0;
  for (auto& [name, watched] : watched_) {
    if (stale_ || rearranged_) judge(watched);
    if (watched.truth.verdict == Verdict::kNone) continue;
    verdicts += watched.at_nodes.size();
    right += std::ranges::count(watched.at_nodes, watched.truth.verdict,
                                [](const RunningWatch* running) { return running->watch.verdict(""); });
    const auto shows_it = [](const RunningWatch* running) {
      return running->board.status().state >= State::kPending;
    };
    if (watched.unconfirmed_since != kNever && std::ranges::all_of(watched.at_nodes, shows_it)) {
      confirmations_.push_back(simulation_.now() - std::exchange(watched.unconfirmed_since, kNever));
    }
  }
  stale_ = rearranged_ = false;
  sampled_at_ = simulation_.now();
  return {.accuracy = verdicts == 0 ? 1 : static_cast<double>(right) / static_cast<double>(verdicts),
          .value = watched_.empty() ? std::nullopt : watched_.begin()->second.truth.value};
}

}  // namespace hearsay::sim
