#include "sketches.hpp"

#if __has_include(<hdr/hdr_histogram.h>)
#include <hdr/hdr_histogram.h>
#include <hdr/hdr_histogram_log.h>

#include <stdexcept>
#include <string>

#include "../timing.hpp"

namespace hearsay::bench {

std::optional<HdrResult> run_hdr(std::span<const double> values) {
  std::vector<std::int64_t> whole;
  whole.reserve(values.size());
  for (const double value : values) whole.push_back(std::llround(value * 1000));
  hdr_histogram* histogram = nullptr;
  hdr_init(1, std::ranges::max(whole) * 2, 2, &histogram);
  const double time = best_time([&] {
    hdr_reset(histogram);
    for (const std::int64_t value : whole) hdr_record_value(histogram, value);
  });
  if (histogram->total_count != std::ssize(values)) throw std::logic_error("Hdr lost values");
  char* base64 = nullptr;
  hdr_log_encode(histogram, &base64);
  const std::string text(base64);
  std::free(base64);
  hdr_close(histogram);
  return HdrResult{time, (text.size() / 4 * 3) - std::ranges::count(text, '=')};
}

}  // namespace hearsay::bench
#else
std::optional<hearsay::bench::HdrResult> hearsay::bench::run_hdr(std::span<const double> /*values*/) {
  return std::nullopt;
}
#endif
