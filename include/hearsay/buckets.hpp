#pragma once

#include <array>
#include <bit>
#include <cstdint>

/// OpenTelemetry's exponential buckets at scale 6: its bucket i is (2^(i/64), 2^((i+1)/64)].
///
/// Keys are in the order of their values. A positive value's key is i + kBias, a negative value's is that of
/// its size with a minus sign, and zero's is 0.
namespace hearsay::buckets {

inline constexpr int kScale = 6;
inline constexpr std::int32_t kPerDoubling = 64;
inline constexpr std::int32_t kBias = 1023 * kPerDoubling;
inline constexpr std::int32_t kLastKey = (2047 * kPerDoubling) - 1;

/// By the top 7 bits of a mantissa, a range that holds one boundary at most: the bucket at its start, times
/// 2^52, plus what makes a mantissa past that boundary carry.
extern const std::array<std::uint64_t, 128> kCarries;

/// Exact, with no logarithm. Takes the bits of a positive, normal number.
inline std::uint64_t key_of_bits(std::uint64_t bits) {
  // Less one, since a bucket includes its upper boundary.
  const std::uint64_t below = bits - 1;
  return ((below >> 52U) * (kPerDoubling - 1)) + ((below + kCarries[(below >> 45U) % 128]) >> 52U);
}

/// Takes zero or a normal number.
inline std::int32_t key_of(double value) {
  if (value == 0) return 0;
  const auto key =
      static_cast<std::int32_t>(key_of_bits(std::bit_cast<std::uint64_t>(value < 0 ? -value : value)));
  return value < 0 ? -key : key;
}

/// The boundary between the positive keys `key - 1` and `key`, rounded down. It is 0 for a key too small for
/// a normal number, and infinite for one too large.
double boundary(std::int64_t key);

}  // namespace hearsay::buckets
