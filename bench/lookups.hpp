#pragma once

#include <fmt/core.h>

#include "timing.hpp"

// What the two lookup drivers share: `DRIVER NODES LOOKUPS_PER_NODE` prints one line of JSON.
namespace hearsay::bench {

inline double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

inline void report_lookups(std::uint64_t messages, std::uint64_t answered, double seconds) {
  fmt::print(R"({{"messages": {}, "answered": {}, "seconds": {}, "all_seconds": {}, "peak_mib": {}}})"
             "\n",
             messages, answered, seconds, cpu_seconds(), peak_mib());
}

}  // namespace hearsay::bench
