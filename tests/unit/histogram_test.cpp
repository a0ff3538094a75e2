#include "hearsay/histogram.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>
#include <cmath>
#include <numeric>

#include "core/random.hpp"
#include "hearsay/error.hpp"

namespace hearsay {
namespace {

ExponentialHistogram sketch_of(const std::vector<double>& values) {
  ExponentialHistogram sketch;
  sketch.add(values);
  return sketch;
}

ExponentialHistogram decoded(const ExponentialHistogram& sketch) {
  ExponentialHistogram copy;
  EXPECT_TRUE(copy.merge_encoded(sketch.encode()));
  return copy;
}

// Ties, both signs, zero, and sizes from a narrow band to the whole range of doubles.
std::vector<double> awkward_values(Random& random) {
  const double doublings = std::exp2(random.between(-8, 9.9));
  const double negative = random.chance(0.5) ? 0 : random.uniform();
  const bool whole = random.chance(0.3);
  std::vector<double> values(1 + random.below(1500));
  for (double& value : values) {
    value = std::exp2(5 + random.between(-doublings, doublings)) * (random.chance(negative) ? -1 : 1);
    if (whole) value = std::round(value);
  }
  return values;
}

TEST(Buckets, BoundariesAreOpenTelemetrysExactly) {
  using boost::multiprecision::cpp_int;
  for (int step = 0; step < 64; ++step) {
    const double boundary = buckets::boundary(buckets::kBias + step);
    const cpp_int mantissa(static_cast<std::uint64_t>(boundary * 0x1p52));
    const cpp_int power = cpp_int(1) << ((52 * 64) + step);
    EXPECT_TRUE(pow(mantissa, 64) <= power && pow(mantissa + 1, 64) > power) << step;
  }
  for (std::int32_t key = 65; key <= buckets::kLastKey; ++key) {
    ASSERT_EQ(buckets::key_of(buckets::boundary(key)), key - 1);
    ASSERT_EQ(buckets::key_of(std::nextafter(buckets::boundary(key), HUGE_VAL)), key);
  }
  EXPECT_EQ(buckets::key_of(1) - buckets::kBias, -1);
}

TEST(Histogram, QuantilesAreWithinOnePercentOfASortedList) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    std::vector<double> values = awkward_values(random);
    const Distribution distribution = decoded(sketch_of(values)).distribution();
    std::ranges::sort(values);
    ASSERT_EQ(distribution.weight(), static_cast<double>(values.size()));
    ASSERT_EQ(std::pair(distribution.min(), distribution.max()), std::pair(values.front(), values.back()));
    for (std::size_t thousandths = 0; thousandths <= 1000; thousandths += 1 + random.below(40)) {
      const double exact = values[std::max<std::size_t>(1, ((thousandths * values.size()) + 999) / 1000) - 1];
      const Quantile found = distribution.quantile(static_cast<double>(thousandths) / 1000);
      ASSERT_TRUE(found.low <= exact && exact <= found.high) << "seed " << seed;
      ASSERT_LE(std::abs(found.value - exact), 0.01 * std::abs(exact)) << "seed " << seed;
    }
  }
}

TEST(Histogram, TheBytesDoNotDependOnOrderOrGrouping) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed);
    std::array<ExponentialHistogram, 3> parts;
    ExponentialHistogram whole;
    for (ExponentialHistogram& part : parts) {
      const double weight = std::array{1.0, 1.0, 10.0, 1 / 0.3, 1e9}[random.below(5)];
      for (const double value : awkward_values(random)) {
        for (ExponentialHistogram* sketch : {&part, &whole}) {
          if (seed % 10 == 0) sketch->add_range(value, value + std::abs(value / 7), weight);
          weight == 1 ? sketch->add(value) : sketch->add(value, weight);
        }
      }
    }
    std::array order{0, 1, 2};
    do {
      ExponentialHistogram merged = parts.at(order[0]);
      merged.merge(parts.at(order[1]));
      ASSERT_TRUE(merged.merge_encoded(parts.at(order[2]).encode()));
      ASSERT_EQ(merged.encode(), whole.encode()) << "seed " << seed;
    } while (std::ranges::next_permutation(order).found);
  }
}

TEST(Histogram, CountsPassThirtyTwoBitsAndOverflowIsNeverSilent) {
  ExponentialHistogram sketch = sketch_of({1, 5, 5, 5, 9});
  for (int doubling = 0; doubling < 30; ++doubling) sketch.merge(sketch);
  sketch.add(5);
  EXPECT_EQ(decoded(sketch).weight(), (5 * 0x1p30) + 1);
  EXPECT_NEAR(sketch.distribution().quantile(0.79).value, 5, 0.05);
  EXPECT_EQ(sketch.distribution().quantile(0.81).value, 9);
  for (int doubling = 0; doubling < 33; ++doubling) sketch.merge(sketch);
  EXPECT_TRUE(decoded(sketch).overflowed());
  EXPECT_TRUE(sketch.distribution().empty());
}

TEST(Histogram, EmptySingleAndNegativeSketchesMergeToTheirUnion) {
  ExponentialHistogram all;
  for (const auto& values : std::vector<std::vector<double>>{{}, {-0.5}, {-3, -2.5, -70}, {}})
    all.merge(decoded(sketch_of(values)));
  const Distribution distribution = all.distribution();
  EXPECT_EQ(std::tuple(distribution.weight(), distribution.min(), distribution.max()),
            std::tuple(4, -70, -0.5));
  EXPECT_TRUE(decoded({}).empty());
}

TEST(Histogram, RanksAreCountedInWholeNumbers) {
  EXPECT_EQ(sketch_of({800}).distribution().quantile(0.99).value, 800);
  std::vector<double> powers(1000);
  for (std::size_t i = 0; i < powers.size(); ++i) powers[i] = std::pow(1.5, i + 1);
  const auto rank = [&](std::size_t count, double q) {
    const double value = sketch_of({powers.begin(), powers.begin() + static_cast<std::ptrdiff_t>(count)})
                             .distribution()
                             .quantile(q)
                             .value;
    return std::lround(std::log(value) / std::log(1.5));
  };
  EXPECT_EQ(rank(1000, 0.999), 999);
  EXPECT_EQ(rank(1000, 0.99), 990);
  EXPECT_EQ(rank(100, 0.07), 7);
  EXPECT_EQ(rank(3, 2.0 / 3), 2);
}

TEST(Histogram, RangesBoundTheQuantileHoweverManyThereAre) {
  Random random(1);
  ExponentialHistogram sketch;
  std::vector<double> values(50'000);
  for (double& value : values) {
    value = random.between(-100, 900);
    sketch.add_range(value - random.between(0, 30), value + random.between(0, 30), 1);
  }
  std::ranges::sort(values);
  const Quantile p90 = decoded(sketch).distribution().quantile(0.9);
  EXPECT_TRUE(p90.low < values[44'999] && values[44'999] < p90.high && p90.high - p90.low < 200);
  EXPECT_LT(sketch.heap_bytes(), 200'000U);
}

TEST(Histogram, SplittingLosesNothing) {
  Random random(2);
  ExponentialHistogram sketch = sketch_of(awkward_values(random));
  sketch.add_range(250, 500, 3);
  const ExponentialHistogram before = sketch;
  ExponentialHistogram given;
  for (int time = 0; time < 5; ++time) given.merge(decoded(sketch.split()));
  EXPECT_NEAR(sketch.weight(), before.weight() / 32, 0.1);
  sketch.merge(given);
  EXPECT_EQ(sketch.encode(), before.encode());
}

TEST(Histogram, BadInputIsRefused) {
  ExponentialHistogram sketch = sketch_of({1, 2, 3.3, -4, 0, 500});
  EXPECT_THROW(sketch.add(NAN), InputError);
  EXPECT_THROW(sketch.add(1, -1), InputError);
  EXPECT_THROW(sketch.add_range(2, 1, 1), InputError);
  sketch.add_range(1, HUGE_VAL, 0.5);
  const std::string bytes = sketch.encode();
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(ExponentialHistogram().merge_encoded(bytes.substr(0, size))) << size;
  EXPECT_FALSE(ExponentialHistogram().merge_encoded("\2" + bytes.substr(1)));

  Random random(3);
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string damaged = bytes;
    for (int flips = 0; flips < 3; ++flips)
      damaged[1 + random.below(bytes.size() - 1)] = static_cast<char>(random());
    ExponentialHistogram read;
    if (!read.merge_encoded(damaged)) continue;
    ASSERT_EQ(decoded(read).encode(), read.encode()) << trial;
  }
}

TEST(Distribution, HistogramsOfEvenValuesAreEven) {
  std::vector<double> values(10'001);
  std::iota(values.begin(), values.end(), -5000);
  const Distribution distribution = sketch_of(values).distribution();
  for (const auto& bins : {distribution.equal_width(10), distribution.equal_probability(10)}) {
    ASSERT_EQ(bins.size(), 10U);
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
      EXPECT_NEAR(bins[bin].low, -5000 + (1000.0 * static_cast<double>(bin)), 10);
      EXPECT_NEAR(bins[bin].share, 0.1, 0.001);
    }
  }
  EXPECT_EQ(sketch_of({7, 7}).distribution().equal_width(10).size(), 1U);
}

}  // namespace
}  // namespace hearsay
