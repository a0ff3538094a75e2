#include "hearsay/distribution.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <tuple>

namespace hearsay {
namespace {

using Piece = Distribution::Piece;

// Just inside the promised 1%.
constexpr double kLargestError = 0.0099;

// The weight of a bucket with no end is taken to sit at the end that it has.
Piece with_finite_ends(Piece piece) {
  if (std::isinf(piece.low)) piece.low = std::isinf(piece.high) ? 0 : piece.high;
  if (std::isinf(piece.high)) piece.high = piece.low;
  return piece;
}

double weight_up_to(std::span<const Piece> pieces, double value) {
  double weight = 0;
  for (const Piece& piece : pieces) {
    if (piece.high <= value) {
      weight += weight_of(piece.mass);
    } else if (piece.low < value) {
      weight += weight_of(piece.mass) * (value / 2 - piece.low / 2) / (piece.high / 2 - piece.low / 2);
    }
  }
  return weight;
}

// The least value from `low` to `high` at which the pieces reach the weight.
double invert(std::span<const Piece> pieces, double weight, double low, double high) {
  if (weight_up_to(pieces, low) >= weight) return low;
  for (int step = 0; step < 52; ++step) {
    const double middle = std::midpoint(low, high);
    (weight_up_to(pieces, middle) >= weight ? high : low) = middle;
  }
  return high;
}

}  // namespace

Distribution::Distribution(std::vector<Piece> pieces) : by_low_(std::move(pieces)) {
  const auto steps = [this](double Piece::* end, double Piece::* other) {
    std::ranges::sort(by_low_, {}, [&](const Piece& piece) { return std::pair(piece.*end, piece.*other); });
    std::vector<Step> list;
    list.reserve(by_low_.size());
    total_ = 0;
    for (const Piece& piece : by_low_) list.push_back({piece.*end, total_ = add_masses(total_, piece.mass)});
    return list;
  };
  highs_ = steps(&Piece::high, &Piece::low);
  lows_ = steps(&Piece::low, &Piece::high);
}

Mass Distribution::rank_of(double q) const {
  constexpr std::uint64_t kWhole = 1'000'000'000'000;
  // Rounding down makes 2/3 of three values the second. The nudge undoes a decimal's binary rounding.
  const auto part = static_cast<std::uint64_t>((std::clamp(q, 0.0, 1.0) * kWhole) + 1e-3);
  return (total_ / kWhole * part) + (((total_ % kWhole * part) + kWhole - 1) / kWhole);
}

Quantile Distribution::quantile(double q) const {
  const Mass rank = rank_of(q);
  const auto reach = [rank](const std::vector<Step>& steps) {
    return std::ranges::lower_bound(steps, rank, {}, &Step::reached)->at;
  };
  Quantile result{.low = reach(lows_), .high = reach(highs_)};
  const Piece bounds = with_finite_ends({result.low, result.high});

  std::vector<Piece> near;
  Mass before = 0;
  for (const Piece& piece : by_low_) {
    if (piece.low > result.high) break;
    piece.high < result.low ? void(before += piece.mass) : near.push_back(with_finite_ends(piece));
  }
  result.value = invert(near, weight_of(rank - std::min(rank, before)), bounds.low, bounds.high);

  // Interpolation could land a whole bucket, 1.09%, from the truth.
  const double least = result.high - (kLargestError * std::abs(result.high));
  const double most = result.low + (kLargestError * std::abs(result.low));
  if (least <= most) result.value = std::clamp(result.value, least, most);
  return result;
}

std::vector<Bin> Distribution::equal_width(std::size_t bins) const {
  std::vector<Piece> pieces;
  pieces.reserve(by_low_.size());
  std::ranges::transform(by_low_, std::back_inserter(pieces), with_finite_ends);
  const double first = std::ranges::min(pieces, {}, &Piece::low).low;
  const double last = std::ranges::max(pieces, {}, &Piece::high).high;
  if (first == last) bins = 1;

  const double total = weight_up_to(pieces, last);
  std::vector<Bin> result;
  result.reserve(bins);
  double reached = 0;
  for (std::size_t bin = 1; bin <= bins; ++bin) {
    const double edge = std::lerp(first, last, static_cast<double>(bin) / static_cast<double>(bins));
    const double share = weight_up_to(pieces, edge) / total;
    result.push_back({bin == 1 ? min() : result.back().high, bin == bins ? max() : edge, share - reached});
    reached = share;
  }
  return result;
}

std::vector<Bin> Distribution::equal_probability(std::size_t bins) const {
  const double share = 1 / static_cast<double>(bins);
  std::vector<Bin> result;
  result.reserve(bins);
  for (std::size_t bin = 1; bin <= bins; ++bin) {
    const double low = bin == 1 ? min() : result.back().high;
    const double high = bin == bins ? max() : quantile(share * static_cast<double>(bin)).value;
    result.push_back({low, std::max(low, high), share});
  }
  return result;
}

}  // namespace hearsay
