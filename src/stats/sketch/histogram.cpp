#include "hearsay/histogram.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "hearsay/error.hpp"
#include "stats/vectors.hpp"

namespace hearsay {
namespace {

using buckets::boundary;
using buckets::key_of;
using buckets::kPerDoubling;

constexpr std::int32_t kWidestDense = 64 * kPerDoubling;
constexpr std::size_t kMostRanges = 2048;
constexpr unsigned kSplitDigits = 26;
// A node of std::map, with the allocator's own header.
constexpr std::size_t kEntryBytes = 80;

Mass checked_mass(double weight) {
  if (!is_countable(weight))
    throw InputError(fmt::format("a weight must be from 1e-15 to 1e18, not {}", weight));
  return mass_of(weight);
}

double without_subnormal(double value) {
  return std::abs(value) < std::numeric_limits<double>::min() ? 0 : value;
}

// The nearest boundary at or above the value, or at or below it, among every `step`th.
double snap(double value, std::int32_t step, bool upward) {
  if (value < 0) return -snap(-value, step, !upward);
  if (value == 0 || std::isinf(value)) return value;
  const std::int32_t key = key_of(value);
  if (upward) return boundary((key + step) / step * step);
  return boundary((boundary(key + 1) == value ? key + 1 : key) / step * step);
}

HEARSAY_WIDE_VECTORS void add_counts(std::uint32_t* into, const std::uint32_t* from, std::size_t width) {
  for (std::size_t doubling = 0; doubling < width; doubling += kPerDoubling) {
#pragma omp simd simdlen(64)
    for (std::size_t i = 0; i < kPerDoubling; ++i) into[doubling + i] += from[doubling + i];
  }
}

unsigned binary_digits(Mass mass) {
  const auto high = static_cast<std::uint64_t>(mass >> 64U);
  return static_cast<unsigned>(high > 0 ? 64 + std::bit_width(high)
                                        : std::bit_width(static_cast<std::uint64_t>(mass)));
}

}  // namespace

void ExponentialHistogram::add(double value, double weight) {
  if (!std::isfinite(value)) throw InputError(fmt::format("a sketch takes finite values, not {}", value));
  add_exact(without_subnormal(value), weight == 1 ? kUnitMass : checked_mass(weight));
}

void ExponentialHistogram::add(std::span<const double> values) {
  while (!values.empty()) {
    // In locals, so that the compiler need not fear that a count is one of these.
    const std::uint64_t from = quick_from_;
    const std::uint64_t span = quick_span_;
    const std::uint64_t first_key = dense_from_;
    std::uint32_t* const counts = dense_.data();
    const std::size_t room = std::min(values.size(), kMostDense - dense_total_);
    std::size_t done = 0;
#pragma GCC unroll 4
    for (; done < room; ++done) {
      const auto bits = std::bit_cast<std::uint64_t>(values[done]);
      if (bits - from >= span) break;
      ++counts[buckets::key_of_bits(bits) - first_key];
    }
    dense_total_ += done;
    if (done < values.size()) add(values[done++], 1);
    values = values.subspan(done);
  }
}

void ExponentialHistogram::add_range(double low, double high, double weight) {
  if (!(low <= high)) throw InputError(fmt::format("a range cannot run from {} to {}", low, high));
  if (low == high) {
    add(low, weight);
  } else {
    add_to_range({without_subnormal(low), without_subnormal(high)}, checked_mass(weight));
  }
}

void ExponentialHistogram::add_exact(double value, Mass mass) {
  if (value > least_.value && value < greatest_.value) {
    add_to_bucket(key_of(value), mass);
  } else if (value == least_.value || value == greatest_.value) {
    Extreme& tied = value == least_.value ? least_ : greatest_;
    tied.mass = add_masses(tied.mass, mass);
  } else if (!has_values()) {
    least_ = {value, mass};
    greatest_ = {value, 0};
  } else {
    const bool had_one_value = least_.value == greatest_.value;
    const bool is_least = value < least_.value;
    const Extreme ousted = std::exchange(is_least ? least_ : greatest_, {value, mass});
    if (!had_one_value) {
      add_to_bucket(key_of(ousted.value), ousted.mass);
    } else if (is_least) {
      greatest_ = ousted;
    }
    find_quick_span();
  }
}

void ExponentialHistogram::add_to_bucket(std::int32_t key, Mass mass) {
  if (mass == 0) return;
  const auto count = static_cast<std::uint64_t>(mass >> 64U);
  if (mass % kUnitMass == 0 && count <= kMostDense / 2 && make_dense(key, key)) {
    if (dense_total_ + count > kMostDense) spill_dense();
    dense_[key - dense_from_] += static_cast<std::uint32_t>(count);
    dense_total_ += count;
  } else {
    sparse_[key] += mass;
    other_total_ = add_masses(other_total_, mass);
  }
}

bool ExponentialHistogram::make_dense(std::int32_t first, std::int32_t last) {
  const auto from = static_cast<std::int32_t>(dense_from_);
  const auto to = static_cast<std::int32_t>(dense_from_ + dense_.size());
  if (first >= from && last < to) return true;
  if (first < kPerDoubling) return false;
  // By whole doublings, and at once for all that lies between the extremes, so that it seldom grows.
  if (least_.value > 0 && has_values() && key_of(greatest_.value) - key_of(least_.value) < kWidestDense / 2) {
    first = std::max(kPerDoubling, std::min(first, key_of(least_.value)));
    last = std::max(last, key_of(greatest_.value));
  }
  const std::int32_t new_from = std::min(first / kPerDoubling * kPerDoubling, dense_.empty() ? first : from);
  const std::int32_t new_to = std::max((last / kPerDoubling * kPerDoubling) + kPerDoubling, to);
  if (new_to - new_from > kWidestDense) return false;
  std::vector<std::uint32_t> wider(new_to - new_from);
  if (!dense_.empty()) std::ranges::copy(dense_, wider.begin() + (from - new_from));
  dense_ = std::move(wider);
  dense_from_ = new_from;
  find_quick_span();
  return true;
}

void ExponentialHistogram::spill_dense() {
  for (std::size_t i = 0; i < dense_.size(); ++i) {
    if (dense_[i] > 0)
      sparse_[static_cast<std::int32_t>(dense_from_ + i)] += std::exchange(dense_[i], 0) * kUnitMass;
  }
  other_total_ = add_masses(other_total_, std::exchange(dense_total_, 0) * kUnitMass);
}

void ExponentialHistogram::find_quick_span() {
  const double above = std::max(least_.value, boundary(static_cast<std::int64_t>(dense_from_)));
  const double below =
      std::min(greatest_.value, boundary(static_cast<std::int64_t>(dense_from_ + dense_.size())));
  quick_from_ = std::bit_cast<std::uint64_t>(above) + 1;
  quick_span_ = above < below && !dense_.empty() ? std::bit_cast<std::uint64_t>(below) - quick_from_ : 0;
}

void ExponentialHistogram::add_to_range(const Range& range, Mass mass) {
  const std::int32_t step = (1 << coarseness_) / 2;
  ranges_[step == 0 ? range : Range(snap(range.first, step, false), snap(range.second, step, true))] += mass;
  other_total_ = add_masses(other_total_, mass);
  if (ranges_.size() > kMostRanges) coarsen_to(coarseness_ + 1);
}

void ExponentialHistogram::coarsen_to(unsigned coarseness) {
  if (coarseness <= coarseness_ || coarseness > kCoarsest) return;
  coarseness_ = coarseness;
  const Mass total = other_total_;
  for (const auto& [range, mass] : std::exchange(ranges_, {})) add_to_range(range, mass);
  other_total_ = total;
}

void ExponentialHistogram::merge(const ExponentialHistogram& other) {
  if (&other == this) {
    merge(ExponentialHistogram(other));
    return;
  }
  if (other.has_values()) {
    add_exact(other.least_.value, other.least_.mass);
    add_exact(other.greatest_.value, other.greatest_.mass);
  }
  const auto first = static_cast<std::int32_t>(other.dense_from_);
  const std::size_t width = other.dense_.size();
  if (width > 0 && make_dense(first, first + static_cast<std::int32_t>(width) - 1)) {
    if (dense_total_ + other.dense_total_ > kMostDense) spill_dense();
    add_counts(&dense_[other.dense_from_ - dense_from_], other.dense_.data(), width);
    dense_total_ += other.dense_total_;
  } else {
    for (std::size_t i = 0; i < width; ++i)
      add_to_bucket(first + static_cast<std::int32_t>(i), other.dense_[i] * kUnitMass);
  }
  for (const auto& [key, mass] : other.sparse_) add_to_bucket(key, mass);
  coarsen_to(other.coarseness_);
  for (const auto& [range, mass] : other.ranges_) add_to_range(range, mass);
  if (other.other_total_ == kTooHeavy) other_total_ = kTooHeavy;
}

ExponentialHistogram ExponentialHistogram::split() {
  if (overflowed()) return *this;
  // Halves on a grid keep the encoding short, however many times they are halved again.
  const unsigned dropped = std::max(binary_digits(mass()), kSplitDigits) - kSplitDigits;
  ExponentialHistogram kept;
  ExponentialHistogram given;
  kept.coarseness_ = given.coarseness_ = coarseness_;
  const auto share = [&](auto add_to, const auto& place, Mass mass) {
    const Mass half = (mass / 2) >> dropped << dropped;
    (given.*add_to)(place, half);
    (kept.*add_to)(place, mass - half);
  };
  if (has_values()) {
    for (const Extreme& extreme : {least_, greatest_})
      share(&ExponentialHistogram::add_exact, extreme.value, extreme.mass);
  }
  for (const auto& [key, mass] : filled_buckets()) share(&ExponentialHistogram::add_to_bucket, key, mass);
  for (const auto& [range, mass] : ranges_) share(&ExponentialHistogram::add_to_range, range, mass);
  *this = std::move(kept);
  return given;
}

Mass ExponentialHistogram::mass() const {
  return add_masses(add_masses(least_.mass, greatest_.mass),
                    add_masses(other_total_, dense_total_ * kUnitMass));
}

std::vector<ExponentialHistogram::Bucket> ExponentialHistogram::filled_buckets() const {
  std::vector<Bucket> filled;
  filled.reserve(std::min<std::size_t>(dense_.size(), dense_total_) + sparse_.size());
  auto sparse = sparse_.begin();
  for (std::size_t i = 0; i < dense_.size(); ++i) {
    if (dense_[i] == 0) continue;
    const auto key = static_cast<std::int32_t>(dense_from_ + i);
    while (sparse != sparse_.end() && sparse->first < key) filled.emplace_back(*sparse++);
    filled.emplace_back(key, dense_[i] * kUnitMass);
    if (sparse != sparse_.end() && sparse->first == key) filled.back().second += (sparse++)->second;
  }
  filled.insert(filled.end(), sparse, sparse_.end());
  return filled;
}

Distribution ExponentialHistogram::distribution() const {
  std::vector<Distribution::Piece> pieces;
  if (overflowed()) return Distribution({});
  if (has_values()) {
    for (const Extreme& extreme : {least_, greatest_})
      pieces.push_back({extreme.value, extreme.value, extreme.mass});
  }
  for (const auto& [key, mass] : filled_buckets()) {
    const double inner = boundary(std::abs(key));
    const double outer = key == 0 ? 0 : boundary(std::abs(key) + 1);
    pieces.push_back({std::max(key < 0 ? -outer : inner, least_.value),
                      std::min(key < 0 ? -inner : outer, greatest_.value), mass});
  }
  for (const auto& [range, mass] : ranges_) pieces.push_back({range.first, range.second, mass});
  return Distribution(std::move(pieces));
}

std::size_t ExponentialHistogram::heap_bytes() const {
  return (dense_.capacity() * sizeof(std::uint32_t)) + ((sparse_.size() + ranges_.size()) * kEntryBytes);
}

}  // namespace hearsay
