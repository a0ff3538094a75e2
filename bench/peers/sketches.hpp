#pragma once

#include <optional>
#include <span>
#include <vector>

namespace hearsay::bench {

using Parts = std::vector<std::span<const double>>;

struct HdrResult {
  double insert_s = 0;
  std::size_t bytes = 0;
};

/// Two digits, with values in thousandths. Nothing if the library is not installed.
std::optional<HdrResult> run_hdr(std::span<const double> values);

/// Seconds to fold one histogram for each part into one, on a log axis of 64 bins a doubling that just covers
/// the values. Counts are doubles, or else 32 bits wide, which takes no weights and can wrap.
double boost_merge_s(const Parts& parts, double min, double max, bool narrow_counts);

}  // namespace hearsay::bench
