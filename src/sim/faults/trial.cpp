#include "sim/faults/trial.hpp"

#include <fmt/core.h>

namespace hearsay::sim {

void Arena::say(const std::string& what) const {
  if (options.narrate)
    options.narrate(fmt::format("{:9.3f} {}", seconds(simulation.now().time_since_epoch()), what));
}

void Arena::note(std::string_view what, Host host) {
  ++trial.counts[what];
  say(fmt::format("host {}: {}", host, what));
}

void Arena::complain(const std::string& what) {
  if (!trial.complaint) trial.complaint = what;
  say("WRONG: " + what);
}

}  // namespace hearsay::sim
