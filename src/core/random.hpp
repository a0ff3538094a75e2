#pragma once

#include <cstdint>

#include "core/time.hpp"

namespace hearsay {

/// SplitMix64: eight bytes of state, and the same stream on every platform. Not for keys.
class Random {
 public:
  using result_type = std::uint64_t;

  explicit Random(std::uint64_t seed) : state_(seed) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }

  result_type operator()() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31U);
  }

  /// In [0, 1).
  double uniform() { return static_cast<double>((*this)() >> 11U) * 0x1p-53; }
  double between(double low, double high) { return low + ((high - low) * uniform()); }
  Duration between(Duration low, Duration high) { return low + scaled(high - low, uniform()); }
  std::uint64_t below(std::uint64_t bound) { return (*this)() % bound; }
  bool chance(double probability) { return uniform() < probability; }

  /// Within a quarter of `period` either way, so that nodes started together drift apart.
  Duration jitter(Duration period) { return scaled(period, between(0.75, 1.25)); }

 private:
  std::uint64_t state_;
};

/// From the operating system, for those who drive a real node.
std::uint64_t fresh_seed();

}  // namespace hearsay
