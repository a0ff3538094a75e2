#pragma once

#include <algorithm>
#include <cmath>
#include <ctime>
#include <functional>
#include <iostream>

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

inline int main_of(void (*run)()) noexcept {
  try {
    run();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

}  // namespace hearsay::bench
