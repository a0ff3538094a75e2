#pragma once

#include <cstdint>
#include <map>
#include <string_view>

namespace hearsay::ingest {

/// What became of one protocol's input since the agent started.
struct Tallies {
  std::uint64_t accepted = 0;
  std::map<std::string_view, std::uint64_t> rejected;  ///< By reason, each a literal.
};

}  // namespace hearsay::ingest
