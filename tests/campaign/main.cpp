// Runs seeded fault trials on every core:  campaign FIRST COUNT [MOST_NODES [FAULT_SECONDS [ALGORITHM]]]
// With a COUNT of 1, it tells the story of that seed.
#include "sim/faults/campaign.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "sim/parallel.hpp"

namespace hearsay::sim {
namespace {

int run(const std::vector<std::string>& words) {
  const auto number = [&](std::size_t place, std::uint64_t fallback) {
    return place < words.size() ? parse_whole(words[place], "an argument", 0, 1ULL << 40U) : fallback;
  };
  const std::uint64_t first = number(1, 1);
  std::vector<Trial> trials(std::max<std::uint64_t>(1, number(2, 1)));
  TrialOptions options;
  options.most_nodes = number(3, options.most_nodes);
  options.faults_for = std::chrono::seconds(number(4, options.faults_for / 1s));
  if (words.size() > 5) options.algorithm = algorithm_named(words[5]);
  if (trials.size() == 1) options.narrate = [](const std::string& line) { fmt::print("{}\n", line); };
  in_parallel(trials.size(), [&](std::size_t i) { trials[i] = run_trial(first + i, options); });

  Trial total;
  std::size_t failed = 0;
  std::vector<Duration> healing;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Trial& trial = trials[i];
    total.nodes = std::max(total.nodes, trial.nodes);
    for (const auto& [what, count] : trial.counts) total.counts[what] += count;
    total.trace_hash = Hash{(bits(total.trace_hash) * 31) + bits(trial.trace_hash)};
    healing.push_back(trial.healed_after);
    if (!trial.complaint || ++failed > 50) continue;
    fmt::print("FAILED with {} nodes: {}\n  replay: {} {} 1 {} {} {}\n", trial.nodes, *trial.complaint,
               words[0], first + i, options.most_nodes, options.faults_for / 1s,
               to_string(options.algorithm));
  }
  const auto slowest = std::ranges::max_element(healing) - healing.begin();
  std::ranges::sort(healing);
  for (const auto& [what, count] : total.counts) fmt::print("{:>10} {}\n", count, what);
  fmt::print("up to {} nodes, trace {:016x}\n", total.nodes, bits(total.trace_hash));
  fmt::print(
      "healed after: median {}, p99 {}, longest {} (seed {})\n", format_duration(healing[healing.size() / 2]),
      format_duration(healing[healing.size() * 99 / 100]), format_duration(healing.back()), first + slowest);
  fmt::print("trials: {} passed, {} failed\n", trials.size() - failed, failed);
  return failed == 0 ? 0 : 1;
}

}  // namespace
}  // namespace hearsay::sim

int main(int argc, char** argv) try {
  const std::span words(argv, argc);
  return hearsay::sim::run({words.begin(), words.end()});
} catch (const std::exception& error) {
  std::ignore = std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
