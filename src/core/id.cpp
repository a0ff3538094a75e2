#include "core/id.hpp"

#include <fmt/core.h>
#include <xxhash.h>

namespace hearsay {

Hash hash_of(std::string_view bytes, Hash seed) {
  return Hash{XXH3_64bits_withSeed(bytes.data(), bytes.size(), bits(seed))};
}

std::string to_string(NodeId id) { return fmt::format("{:016x}", bits(id)); }

}  // namespace hearsay
