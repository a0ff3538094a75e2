#include "protocols/profile.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "hearsay/error.hpp"

namespace hearsay {

Profile profile_named(std::string_view name) {
  if (name == "lan") return {};
  throw InputError(fmt::format("unknown profile {}: use lan", quote(name)));
}

}  // namespace hearsay
