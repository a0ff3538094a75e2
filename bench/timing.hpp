#pragma once

#include <algorithm>
#include <cmath>
#include <ctime>
#include <fstream>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

namespace hearsay::bench {

/// The least CPU time of several runs, in seconds.
inline double best_time(const std::function<void()>& work, int runs = 7) {
  double best = HUGE_VAL;
  for (int run = 0; run < runs; ++run) {
    const std::clock_t start = std::clock();
    work();
    best = std::min(best, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  return best;
}

/// getrusage would count the peak of the process that started this one.
inline double peak_mib() {
  std::ifstream status("/proc/self/status");
  double kib = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kib;
  }
  return kib / 1024;
}

inline std::vector<double> read_doubles() {
  std::vector<double> values;
  for (double value = 0; std::fread(&value, sizeof value, 1, stdin) == 1;) values.push_back(value);
  return values;
}

using Words = std::vector<std::string>;

inline int main_of(void (*run)(const Words&), int argc, char** argv) noexcept {
  try {
    run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

}  // namespace hearsay::bench
