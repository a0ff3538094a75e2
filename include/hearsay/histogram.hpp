#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hearsay/buckets.hpp"
#include "hearsay/distribution.hpp"

namespace hearsay {

/// The default sketch: weights in buckets that grow by 2^(1/64).
///
/// Every quantile is within 1% of the true one, unless the input was in wider ranges already. The total
/// weight, the minimum and the maximum are exact. The same input gives the same encoding, byte for byte,
/// however it is ordered or split among sketches that are then merged.
///
/// Memory follows the range of the values and not their number: 256 bytes for each doubling that is spanned,
/// and at worst one entry for each of the 262,000 buckets that doubles have. Sizes below 2^-1022 count as 0.
class ExponentialHistogram {
 public:
  /// All of these throw InputError for a value that is not finite or a weight that is not countable.
  void add(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    if (bits - quick_from_ < quick_span_ && dense_total_ < kMostDense) {
      ++dense_[buckets::key_of_bits(bits) - dense_from_];
      ++dense_total_;
    } else {
      add(value, 1);
    }
  }
  void add(double value, double weight);
  void add(std::span<const double> values);
  /// For a bucket of another histogram. Either end may be infinite.
  void add_range(double low, double high, double weight);

  void merge(const ExponentialHistogram& other);
  /// Gives away half of every weight, to 26 binary digits of the total. Nothing is lost.
  [[nodiscard]] ExponentialHistogram split();

  [[nodiscard]] bool empty() const { return !has_values() && ranges_.empty(); }
  [[nodiscard]] double weight() const { return weight_of(mass()); }
  /// Whether the total weight has passed 1.8e19. The distribution is then empty, and never wrong.
  [[nodiscard]] bool overflowed() const { return mass() == kTooHeavy; }
  [[nodiscard]] Distribution distribution() const;
  [[nodiscard]] std::size_t heap_bytes() const;

  /// docs/algorithms.md has the format, which starts with its version.
  [[nodiscard]] std::string encode() const;
  /// Decodes and merges in one pass. False if the bytes are damaged or of an unknown version, and this sketch
  /// must then be discarded.
  [[nodiscard]] bool merge_encoded(std::string_view bytes);

 private:
  static constexpr std::uint64_t kMostDense = std::numeric_limits<std::uint32_t>::max();
  static constexpr unsigned kCoarsest = 12;

  struct Extreme {
    double value = 0;
    Mass mass = 0;
  };
  using Bucket = std::pair<std::int32_t, Mass>;
  using Range = std::pair<double, double>;

  [[nodiscard]] bool has_values() const { return least_.value <= greatest_.value; }
  [[nodiscard]] Mass mass() const;
  [[nodiscard]] std::vector<Bucket> filled_buckets() const;
  void add_exact(double value, Mass mass);
  void add_to_bucket(std::int32_t key, Mass mass);
  void add_to_range(const Range& range, Mass mass);
  void coarsen_to(unsigned coarseness);
  bool make_dense(std::int32_t first, std::int32_t last);
  void spill_dense();
  void find_quick_span();

  // The extremes keep their own weights, outside the buckets. While they are equal, `least_` has it all.
  Extreme least_{.value = std::numeric_limits<double>::infinity()};
  Extreme greatest_{.value = -std::numeric_limits<double>::infinity()};

  // A bucket's weight is its count here plus its mass in `sparse_`. This is only the quicker place, for whole
  // weights of positive values that are not too far apart.
  std::vector<std::uint32_t> dense_;
  std::uint64_t dense_from_ = 0;
  std::uint64_t dense_total_ = 0;
  // The bits of the values that lie between the extremes and have a place in `dense_`.
  std::uint64_t quick_from_ = 0;
  std::uint64_t quick_span_ = 0;

  std::map<std::int32_t, Mass> sparse_;
  std::map<Range, Mass> ranges_;
  Mass other_total_ = 0;
  // Too many ranges are widened to boundaries of scale 7 - coarseness, the finest at which they fit.
  unsigned coarseness_ = 0;
};

}  // namespace hearsay
