#include "hearsay/buckets.hpp"

#include <limits>

namespace hearsay::buckets {
namespace {

constexpr std::uint64_t kOne = 1ULL << 52U;

// The mantissa of 2^(step/64), rounded down. A test checks all 64 in exact arithmetic.
constexpr std::uint64_t mantissa_of(unsigned step) {
  long double power = 1;
  long double square = 2;
  for (unsigned bit = kPerDoubling / 2; bit > 0; bit /= 2) {
    long double root = square;
    for (int refinement = 0; refinement < 8; ++refinement) root = (root + (square / root)) / 2;
    square = root;
    if ((step & bit) != 0) power *= root;
  }
  return static_cast<std::uint64_t>((power - 1) * kOne);
}

constexpr auto kMantissas = [] {
  std::array<std::uint64_t, kPerDoubling + 1> mantissas{};
  for (unsigned step = 0; step < kPerDoubling; ++step) mantissas[step] = mantissa_of(step);
  mantissas.back() = kOne;
  return mantissas;
}();

}  // namespace

constexpr std::array<std::uint64_t, 128> kCarries = [] {
  std::array<std::uint64_t, 128> carries{};
  std::uint64_t step = 0;
  for (std::uint64_t cell = 0; cell < carries.size(); ++cell) {
    if (kMantissas[step + 1] <= cell << 45U) ++step;
    carries[cell] = (step * kOne) + (kOne - kMantissas[step + 1]);
  }
  return carries;
}();

double boundary(std::int64_t key) {
  if (key < kPerDoubling) return 0;
  if (key > kLastKey) return std::numeric_limits<double>::infinity();
  return std::bit_cast<double>(((key / kPerDoubling) * kOne) + kMantissas[key % kPerDoubling]);
}

}  // namespace hearsay::buckets
