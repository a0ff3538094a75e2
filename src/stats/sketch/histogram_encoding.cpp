#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>
#include <utility>

#include "hearsay/histogram.hpp"
#include "stats/sketch/bit_stream.hpp"

namespace hearsay {
namespace {

constexpr unsigned kVersion = 1;
constexpr unsigned kCoarsenessBits = 4;

void put_mass(BitWriter& out, Mass mass) {
  for (const Mass half : {mass >> 64U, mass}) out.put(static_cast<std::uint64_t>(half), 64);
}

Mass take_mass(BitReader& in) {
  const Mass high = in.take(64);
  return (high << 64U) | in.take(64);
}

// Writes weights as multiples of their greatest common divisor, which a sample rate makes large. Neighbouring
// buckets are alike, so each is written as its difference from those before.
class MassCoder {
 public:
  void foresee(Mass mass) {
    largest_ = std::max(largest_, mass);
    if (unit_ == kUnitMass && mass % kUnitMass == 0) return;
    while (mass != 0) unit_ = std::exchange(mass, unit_ % mass);
  }

  void put_header(BitWriter& out) {
    unit_ = std::max(unit_, Mass{1});
    form_ = largest_ / unit_ >> 61U != 0 ? kInFull : (unit_ == kUnitMass ? kCounts : kMultiples);
    out.put_number(form_);
    if (form_ == kMultiples) put_mass(out, unit_);
  }

  bool take_header(BitReader& in) {
    const std::uint64_t form = in.take_number();
    form_ = static_cast<Form>(form);
    unit_ = form_ == kMultiples ? take_mass(in) : kUnitMass;
    return form <= kInFull && unit_ > 0;
  }

  void put(BitWriter& out, Mass mass) {
    if (form_ == kInFull) {
      put_mass(out, mass);
      return;
    }
    const auto count = static_cast<std::uint64_t>(form_ == kCounts ? mass >> 64U : mass / unit_);
    out.put_number(zigzag(static_cast<std::int64_t>(count - expected_)), order_);
    follow(count);
  }

  Mass take(BitReader& in) {
    if (form_ == kInFull) return take_mass(in);
    const std::uint64_t count = expected_ + unzigzag(in.take_number(order_));
    follow(count);
    Mass mass = 0;
    return __builtin_mul_overflow(unit_, Mass{count}, &mass) ? kTooHeavy : mass;
  }

 private:
  enum Form : std::uint8_t { kCounts, kMultiples, kInFull };

  void follow(std::uint64_t count) { expected_ = (expected_ + count + 1) / 2; }

  Form form_ = kCounts;
  Mass unit_ = 0;
  Mass largest_ = 0;
  std::uint64_t expected_ = 1;
  Order order_;
};

// Writes extremes and the ends of ranges, most of which are repeats, boundaries or whole numbers.
class ValueCoder {
 public:
  void put(BitWriter& out, double value) {
    const double size = std::abs(value);
    const std::int32_t key = std::isnormal(size) ? buckets::key_of(size) + 1 : 0;
    Form form = kInFull;
    if (value == last_) {
      form = kRepeat;
    } else if (key > 0 && buckets::boundary(key) == size) {
      form = kBoundary;
    } else if (size < 0x1p31 && size == std::floor(size)) {
      form = kWhole;
    }
    last_ = value;
    out.put(form, 2);
    if (form == kRepeat) return;
    out.put(value < 0 ? 1 : 0, 1);
    if (form == kBoundary) out.put_number(zigzag(key - std::exchange(last_key_, key)), steps_);
    if (form == kWhole) out.put_number(static_cast<std::uint64_t>(size), kWholeOrder);
    if (form == kInFull) out.put(std::bit_cast<std::uint64_t>(size), 63);
  }

  /// NaN for what no sketch holds.
  double take(BitReader& in) {
    const std::uint64_t form = in.take(2);
    if (form == kRepeat) return last_;
    const bool negative = in.take(1) == 1;
    double size = 0;
    if (form == kBoundary) size = buckets::boundary(last_key_ += unzigzag(in.take_number(steps_) % kKeys));
    if (form == kWhole) size = static_cast<double>(in.take_number(kWholeOrder));
    if (form == kInFull) size = std::bit_cast<double>(in.take(63));
    if (std::fpclassify(size) == FP_SUBNORMAL) size = std::nan("");
    return last_ = negative && size != 0 ? -size : size;
  }

 private:
  enum Form : std::uint8_t { kRepeat, kBoundary, kWhole, kInFull };
  static constexpr unsigned kWholeOrder = 6;
  static constexpr std::uint64_t kKeys = 1U << 20U;

  double last_ = 0;
  std::int64_t last_key_ = buckets::kBias;
  Order steps_{4};
};

// Keys are written as runs of neighbours, each after a gap.
struct RunOrders {
  Order gaps{3};
  Order lengths;
};

}  // namespace

std::string ExponentialHistogram::encode() const {
  BitWriter out;
  out.put(kVersion, 8);
  // Overflow leaves nothing else worth knowing.
  out.put(overflowed() ? 1 : 0, 1);
  if (overflowed()) return std::move(out).finish();

  const std::vector<Bucket> filled = filled_buckets();
  MassCoder masses;
  ValueCoder values;
  for (const Mass mass : {least_.mass, greatest_.mass}) masses.foresee(mass);
  for (const auto& [key, mass] : filled) masses.foresee(mass);
  for (const auto& [range, mass] : ranges_) masses.foresee(mass);
  masses.put_header(out);

  out.put(has_values() ? 1 : 0, 1);
  if (has_values()) {
    for (const Extreme& extreme : {least_, greatest_}) {
      values.put(out, extreme.value);
      masses.put(out, extreme.mass);
    }
    out.put_number(filled.size());
  }
  RunOrders orders;
  std::int32_t next = has_values() ? buckets::key_of(least_.value) : 0;
  for (auto run = filled.begin(); run != filled.end();) {
    auto end = run + 1;
    while (end != filled.end() && end->first == (end - 1)->first + 1) ++end;
    out.put_number(run->first - next, orders.gaps);
    out.put_number(end - run - 1, orders.lengths);
    next = (end - 1)->first + 2;
    for (; run != end; ++run) masses.put(out, run->second);
  }

  out.put_number(ranges_.size());
  if (!ranges_.empty()) out.put(coarseness_, kCoarsenessBits);
  for (const auto& [range, mass] : ranges_) {
    values.put(out, range.first);
    values.put(out, range.second);
    masses.put(out, mass);
  }
  return std::move(out).finish();
}

bool ExponentialHistogram::merge_encoded(std::string_view bytes) {
  BitReader in(bytes);
  if (in.take(8) != kVersion) return false;
  if (in.take(1) == 1) {
    other_total_ = kTooHeavy;
    return in.in_last_byte();
  }
  MassCoder masses;
  ValueCoder values;
  if (!masses.take_header(in)) return false;

  if (in.take(1) == 1) {
    const Extreme least{values.take(in), masses.take(in)};
    const Extreme greatest{values.take(in), masses.take(in)};
    if (!std::isfinite(least.value) || !std::isfinite(greatest.value) || least.value > greatest.value)
      return false;
    add_exact(least.value, least.mass);
    add_exact(greatest.value, greatest.mass);

    RunOrders orders;
    std::int32_t key = buckets::key_of(least.value);
    const std::int32_t last_key = buckets::key_of(greatest.value);
    for (std::uint64_t left = in.take_number(); left > 0; ++key) {
      const std::uint64_t gap = in.take_number(orders.gaps);
      const std::uint64_t more = in.take_number(orders.lengths);
      if (in.overran() || more >= left || std::cmp_greater(std::max(gap, gap + more), last_key - key) ||
          std::cmp_greater(more, last_key - key)) {
        return false;
      }
      left -= more + 1;
      key += static_cast<std::int32_t>(gap);
      for (std::uint64_t i = 0; i <= more; ++i) add_to_bucket(key++, masses.take(in));
    }
  }

  std::uint64_t ranges = in.take_number();
  if (ranges > 0) coarsen_to(static_cast<unsigned>(in.take(kCoarsenessBits)));
  for (; ranges > 0; --ranges) {
    const Range range{values.take(in), values.take(in)};
    if (!(range.first <= range.second) || in.overran()) return false;
    add_to_range(range, masses.take(in));
  }
  return in.in_last_byte();
}

}  // namespace hearsay
