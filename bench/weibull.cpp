// Times a Weibull fit to the doubles in standard input, and prints JSON.
#include "hearsay/weibull.hpp"

#include <fmt/core.h>

#include "json/json.hpp"
#include "timing.hpp"

namespace hearsay::bench {
namespace {

void run(const Words& /*words*/) {
  std::vector<Lifetime> lifetimes;
  for (const double length : read_doubles()) lifetimes.push_back({length});
  WeibullFit fit;
  const double time = best_time([&] { fit = fit_weibull(lifetimes); });
  fmt::print("{}\n", dump({{"seconds", time}, {"shape", fit.weibull.shape}}));
}

}  // namespace
}  // namespace hearsay::bench

int main(int argc, char** argv) { return hearsay::bench::main_of(hearsay::bench::run, argc, argv); }
