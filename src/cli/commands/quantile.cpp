#include "cli/distributions.hpp"

namespace hearsay::cli {

Command quantile_command() {
  return {.name = "quantile",
          .help = "Show quantiles of a stream over the whole fleet",
          .options = Options{{"STREAM", "", "A stream or a metric's name", Option::Kind::kRequired},
                             quantiles_option()} +
                     stream_options(),
          .run = [](const Arguments& arguments) { return ask_about_stream(arguments, "quantiles", {"Q"}); },
          .show = print_quantiles};
}

}  // namespace hearsay::cli
