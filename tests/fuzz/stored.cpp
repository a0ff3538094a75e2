// What is read back from a disk.
#include <filesystem>
#include <fstream>

#include "agent/state_dir.hpp"
#include "fuzz/targets.hpp"

namespace hearsay::fuzz {
namespace {

std::vector<std::string> sketch_examples() {
  std::vector<std::string> examples;
  ExponentialHistogram sketch;
  for (const double value : {1.0, 2.0, 2.1, 2.2, -5.0, 0.0, 1e9}) {
    sketch.add(value, value == 0 ? 0.25 : 10);
    examples.push_back(sketch.encode());
  }
  sketch.add_range(3, 7, 2);
  sketch.add_range(7, INFINITY, 1);
  examples.push_back(sketch.encode());
  return examples;
}

void run_sketch(std::string_view bytes) {
  ExponentialHistogram sketch;
  if (!sketch.merge_encoded(bytes)) return;
  const std::string canonical = sketch.encode();
  ExponentialHistogram copy;
  require(copy.merge_encoded(canonical) && copy.encode() == canonical, "a sketch changes on a round trip");
  copy.add(3);
  copy.merge(sketch.split());
  const Distribution all = copy.distribution();
  if (all.empty()) return;
  const Quantile median = all.quantile(0.5);
  require(all.min() <= median.value && median.value <= all.max(), "the median is outside the range");
  require(!all.equal_width(5).empty() && !all.equal_probability(5).empty(), "a histogram has no bins");
}

std::vector<std::string> state_examples() {
  SmallFleet fleet(3);
  fleet.simulation.crash(2);
  fleet.simulation.run_for(1min);
  return {wire::encode(fleet.simulation.node(0).saved()), "hearsay state 1 0000000000000000\n"};
}

// A mutation never has the right checksum, so whole files and their bodies are tried apart.
void run_state_file(std::string_view text) {
  const auto folder = std::filesystem::temp_directory_path() / ("hearsay-fuzz-" + std::to_string(getpid()));
  const StateDir state_dir(folder);
  std::ofstream(folder / "state") << text;
  try {
    std::ignore = state_dir.load<Saved>("state", "");
  } catch (const Failure&) {
    require(file_size(folder / "state") == text.size(), "a damaged file was not left as it is");
  }
  remove_all(folder);
}

void run_state(std::string_view bytes) {
  if (bytes.starts_with('h')) run_state_file(bytes);
  auto saved = wire::decode<Saved>(bytes);
  if (!saved) return;
  sim::Simulation simulation(1);
  simulation.start(simulation.add({.key = wire::Key{}}, {}, std::move(*saved)));
  simulation.run_for(10s);
  require(wire::decode<Saved>(wire::encode(simulation.node(0).saved())).has_value(),
          "a node saves what it cannot read");
}

}  // namespace

Target sketch() { return {"sketch", sketch_examples, run_sketch}; }
Target state() { return {"state", state_examples, run_state}; }

}  // namespace hearsay::fuzz
