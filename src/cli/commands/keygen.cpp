#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "wire/seal.hpp"

namespace hearsay::cli {

Command keygen_command() {
  return {
      .name = "keygen",
      .help = "Print a new random secret, to save as a fleet key or an HTTP token",
      .run = [](const Arguments& /*arguments*/) { return Json{{"key", wire::Key::generate().to_text()}}; },
      .show = [](const Json& result) { fmt::print("{}\n", plain(result, "key")); }};
}

}  // namespace hearsay::cli
