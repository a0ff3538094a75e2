#include <boost/histogram/axis/regular.hpp>
#include <boost/histogram/histogram.hpp>
#include <boost/histogram/make_histogram.hpp>
#include <numeric>
#include <stdexcept>

#include "../timing.hpp"
#include "sketches.hpp"

namespace hearsay::bench {
namespace {

template <class Count>
double merge_s(const Parts& parts, double min, double max) {
  namespace histogram = boost::histogram;
  const histogram::axis::regular<double, histogram::axis::transform::log> axis(
      static_cast<unsigned>(std::ceil(64 * std::log2(max / min))), min, max);
  const auto empty = histogram::make_histogram_with(std::vector<Count>(), axis);
  std::vector filled(parts.size(), empty);
  for (std::size_t part = 0; part < parts.size(); ++part) {
    for (const double value : parts[part]) filled[part](value);
  }
  return best_time(
      [&] {
        auto total = empty;
        for (const auto& one : filled) total += one;
        const double count = std::accumulate(total.begin(), total.end(), 0.0);
        if (count != static_cast<double>(parts.size() * parts.front().size()))
          throw std::logic_error("Boost lost values");
      },
      100);
}

}  // namespace

double boost_merge_s(const Parts& parts, double min, double max, bool narrow_counts) {
  return narrow_counts ? merge_s<std::uint32_t>(parts, min, max) : merge_s<double>(parts, min, max);
}

}  // namespace hearsay::bench
