#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "sim/fleets.hpp"

namespace hearsay::fuzz {

struct Target {
  std::string_view name;
  /// Good inputs to start from.
  std::vector<std::string> (*examples)();
  /// It may throw InputError, and nothing else.
  void (*run)(std::string_view input);
};

Target otlp();
Target peer();
Target rule();
Target sketch();
Target state();
Target statsd();
Target table();

inline void require(bool holds, const char* complaint) {
  if (!holds) throw std::logic_error(complaint);
}

/// Nodes with a watch of each kind on the stream `s`, and rows for them. It is the same every time.
struct SmallFleet {
  explicit SmallFleet(std::size_t nodes);

  /// Lets timers run, and asks the first node for all that it knows of `s`.
  void question();

  sim::Simulation simulation{1};
};

}  // namespace hearsay::fuzz
