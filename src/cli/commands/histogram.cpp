#include "cli/distributions.hpp"

namespace hearsay::cli {

Command histogram_command() {
  return {.name = "histogram",
          .help = "Draw a stream's distribution over the whole fleet",
          .options = Options{{"STREAM", "", "A stream or a metric's name", Option::Kind::kRequired}} +
                     binning_options() + stream_options(),
          .run =
              [](const Arguments& arguments) {
                return ask_about_stream(arguments, "histogram", {"--bins", "--kind"});
              },
          .show = print_histogram};
}

}  // namespace hearsay::cli
