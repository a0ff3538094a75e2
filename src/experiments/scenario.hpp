#pragma once

#include <functional>
#include <string>
#include <vector>

#include "experiments/study.hpp"

namespace hearsay::sim {

/// A TOML file that says what to simulate. docs/simulator.md describes its keys.
struct Scenario {
  struct Case {
    std::string name;
    Json settings;
  };

  /// `overrides` are KEY=VALUE, with dots in KEY for tables. They outrank every case. Throws InputError.
  static Scenario read(const std::string& path, const std::vector<std::string>& overrides);

  /// Throws InputError.
  [[nodiscard]] Study::Run plan(const Case& one, const std::string& algorithm) const;

  std::string title;
  const Study* study = nullptr;
  std::vector<std::string> algorithms;
  std::size_t repeats = 1;
  std::vector<Case> cases;
};

/// By case, then algorithm, then repeat.
using Measurements = std::vector<std::vector<std::vector<Measurement>>>;

/// Uses every core. Repeats take the seeds from `seed` upward. `progress` is called by one thread at a time.
Measurements run_scenario(const Scenario& scenario, std::uint64_t seed,
                          const std::function<void(double)>& progress);

/// Means and spreads over the repeats, as `hearsay sim --json` prints them.
Json summarise(const Scenario& scenario, const Measurements& measurements);

}  // namespace hearsay::sim
