// libFuzzer on one of the parsers:  fuzz NAME CORPUS_FOLDER [libFuzzer's flags]
// With a file in place of the folder, it replays that input. With no name, it lists them.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "fuzz/targets.hpp"

namespace fuzz = hearsay::fuzz;

namespace {

fuzz::Target chosen;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  const std::span argv(*words, *count);
  const std::array targets{fuzz::rule(),   fuzz::statsd(), fuzz::otlp(), fuzz::table(),
                           fuzz::sketch(), fuzz::state(),  fuzz::peer()};
  const auto* found = std::ranges::find(targets, argv.size() > 2 ? argv[1] : "", &fuzz::Target::name);
  if (found == targets.end()) {
    for (const fuzz::Target& target : targets) fmt::print("{}\n", target.name);
    std::exit(argv.size() == 1 ? 0 : 2);
  }
  chosen = *found;
  if (const std::filesystem::path corpus = argv[2]; !is_regular_file(corpus)) {
    create_directories(corpus);
    for (const std::string& example : chosen.examples())
      std::ofstream(corpus / std::to_string(bits(hearsay::hash_of(example)))) << example;
  }
  argv[1] = argv[0];
  --*count;
  ++*words;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const void* bytes, std::size_t size) {
  try {
    chosen.run({static_cast<const char*>(bytes), size});
  } catch (const hearsay::InputError& refusal) {
    fuzz::require(*refusal.what() != '\0', "a refusal names no cause");
  }
  return 0;
}
