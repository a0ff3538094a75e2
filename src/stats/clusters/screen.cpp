#include "stats/clusters/screen.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "stats/vectors.hpp"

namespace hearsay {
namespace {

using Column = CentreScreen::Column;
constexpr std::size_t kBlock = CentreScreen::kBlock;

HEARSAY_WIDE_VECTORS void narrow(const double* values, const double* origins, std::span<float> narrowed) {
#pragma omp simd
  for (std::size_t i = 0; i < narrowed.size(); ++i) narrowed[i] = static_cast<float>(values[i] - origins[i]);
}

// `columns` has one dimension after another, so that each lane of a vector is a point.
[[gnu::always_inline]] inline Column squares_from(std::span<const Column> columns, const float* centre) {
  // Unrolled, so that the sums stay in registers.
  Column squares{};
#pragma GCC unroll 2
  for (std::size_t dimension = 0; dimension < columns.size(); ++dimension) {
    const Column& column = columns[dimension];
    const float at = centre[dimension];
#pragma GCC unroll 64
    for (std::size_t i = 0; i < kBlock; ++i) squares[i] += (column[i] - at) * (column[i] - at);
  }
  return squares;
}

// The origin comes before the centres.
HEARSAY_WIDE_VECTORS CentreScreen::Nearest compare(std::span<const Column> columns,
                                                   std::span<const float> centres) {
  alignas(Column) std::array<std::int32_t, kBlock> least{};
  least.fill(std::bit_cast<std::int32_t>(HUGE_VALF));
  alignas(Column) auto second = least;
  CentreScreen::Nearest nearest{};
  std::int32_t number = 0;
  for (std::size_t at = columns.size(); at < centres.size(); at += columns.size(), ++number) {
    const Column squares = squares_from(columns, &centres[at]);
#pragma omp simd simdlen(64)
    for (std::size_t i = 0; i < kBlock; ++i) {
      // Squares are ordered as their bits are, and whole numbers compare with no branch.
      const auto found = std::bit_cast<std::int32_t>(squares[i]) & std::numeric_limits<std::int32_t>::max();
      const std::int32_t old = least[i];
      const std::int32_t greater = std::max(old, found);
      nearest[i] = std::max(+nearest[i], found < old ? number : 0);
      second[i] = std::min(+second[i], greater);
      least[i] = std::min(old, found);
    }
  }
  // With u = 2^-24, narrowing moves the gap between two distances by at most 4u|x|, and the arithmetic by a
  // share of 2(d + 4)u. Then (a + b)² ≤ (1 + t)a² + (1 + 1/t)b², with t = 3e-5.
  const float share =
      1 + 3e-5F + (4 * std::numeric_limits<float>::epsilon() * static_cast<float>(columns.size() + 4));
  constexpr float kOfLength = 4e-9F;
  constexpr float kUnderflow = 1e-30F;
  const Column lengths = squares_from(columns, centres.data());
#pragma omp simd simdlen(64)
  for (std::size_t i = 0; i < kBlock; ++i)
    nearest[i] |= std::bit_cast<float>(second[i]) >
                          (share * std::bit_cast<float>(least[i])) + (kOfLength * lengths[i]) + kUnderflow
                      ? 0
                      : CentreScreen::kInDoubt;
  return nearest;
}

}  // namespace

CentreScreen::CentreScreen(const Points& points, const Points& centres)
    : points_(points),
      centres_(points.dimensions + centres.coordinates.size()),
      rows_(kBlock * points.dimensions),
      columns_(points.dimensions) {
  if (points.size() == 0) return;
  for (std::size_t i = 0; i < kBlock; ++i)
    origins_.insert(origins_.end(), points[0].begin(), points[0].end());
  for (std::size_t centre = 0; centre < centres.size(); ++centre)
    narrow(centres[centre].data(), origins_.data(),
           std::span(centres_).subspan((centre + 1) * points.dimensions, points.dimensions));
}

CentreScreen::Nearest CentreScreen::find(std::size_t first) {
  const std::size_t dimensions = points_.dimensions;
  const std::size_t count = std::min(kBlock, points_.size() - first);
  narrow(points_[first].data(), origins_.data(), std::span(rows_).first(count * dimensions));
  for (std::size_t dimension = 0; dimension < dimensions; ++dimension) {
    const float* from = &rows_[dimension];
    Column& column = columns_[dimension];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kBlock; ++i) column[i] = from[i * dimensions];
  }
  return compare(columns_, centres_);
}

}  // namespace hearsay
