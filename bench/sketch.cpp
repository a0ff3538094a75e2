// Times the sketch and its peers on the doubles in standard input, and prints JSON.
#include <fmt/core.h>

#include <cstdio>
#include <stdexcept>

#include "hearsay/histogram.hpp"
#include "json/json.hpp"
#include "peers/sketches.hpp"
#include "timing.hpp"

namespace hearsay::bench {
namespace {

void check(const ExponentialHistogram& sketch, std::size_t count) {
  if (sketch.weight() != static_cast<double>(count)) throw std::logic_error("hearsay lost values");
}

void time_merges(std::span<const double> values, Json& result) {
  constexpr std::size_t kParts = 1000;
  const std::size_t size = std::min<std::size_t>(10'000, values.size() / 10);
  Parts parts;
  std::vector<ExponentialHistogram> sketches(kParts);
  for (std::size_t part = 0; part < kParts; ++part) {
    parts.push_back(values.subspan(part * (values.size() - size) / (kParts - 1), size));
    sketches[part].add(parts.back());
  }
  const auto fold = [&] {
    ExponentialHistogram total;
    for (const ExponentialHistogram& sketch : sketches) total.merge(sketch);
    check(total, kParts * size);
  };
  const auto [min, max] = std::ranges::minmax(values);
  result["merge_ns"] = best_time(fold, 100) * 1e9 / kParts;
  result["boost_merge_ns"] = boost_merge_s(parts, min, max, false) * 1e9 / kParts;
  result["boost_narrow_merge_ns"] = boost_merge_s(parts, min, max, true) * 1e9 / kParts;
}

void run(const Words& /*words*/) {
  const std::vector<double> values = read_doubles();
  const double per_value = 1e9 / static_cast<double>(values.size());
  ExponentialHistogram sketch;
  Json result;
  result["single_ns"] = per_value * best_time([&] {
                          sketch = {};
                          for (const double value : values) sketch.add(value);
                        });
  check(sketch, values.size());
  result["batch_ns"] = per_value * best_time([&] {
                         sketch = {};
                         sketch.add(values);
                       });
  check(sketch, values.size());
  result["bytes"] = sketch.encode().size();
  if (const auto hdr = run_hdr(values))
    result.update({{"hdr_ns", per_value * hdr->insert_s}, {"hdr_bytes", hdr->bytes}});
  time_merges(values, result);
  fmt::print("{}\n", dump(result));
}

}  // namespace
}  // namespace hearsay::bench

int main(int argc, char** argv) { return hearsay::bench::main_of(hearsay::bench::run, argc, argv); }
