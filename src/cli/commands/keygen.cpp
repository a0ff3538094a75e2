#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "wire/seal.hpp"

namespace hearsay::cli {

Command keygen_command() {
  return {.name = "keygen",
          .help = "Print a new random secret, to save as a fleet key or an HTTP token",
          .run =
              [](const Arguments& /*arguments*/) {
                // The shell made the file that this goes to, and most likely let everyone read it.
                struct stat output{};
                if (fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode) && output.st_size == 0)
                  fchmod(STDOUT_FILENO, output.st_mode & ~static_cast<mode_t>(S_IRWXG | S_IRWXO));
                return Json{{"key", wire::Key::generate().to_text()}};
              },
          .show = [](const Json& result) { fmt::print("{}\n", plain(result, "key")); }};
}

}  // namespace hearsay::cli
