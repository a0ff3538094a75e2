#pragma once

#include <cmath>

#include "hearsay/coordinates.hpp"

namespace hearsay {

template <std::size_t Size>
double distance(const std::array<double, Size>& a, const std::array<double, Size>& b) {
  double squares = 0;
  for (std::size_t i = 0; i < Size; ++i) squares += (a[i] - b[i]) * (a[i] - b[i]);
  return std::sqrt(squares);
}

/// Before Serf's adjustment, and possibly negative.
inline double raw_distance(const Coordinate& a, const Coordinate& b) {
  return distance(a.position, b.position) - distance(a.shortcut, b.shortcut) + (a.height + b.height);
}

std::unique_ptr<Locator> make_refit(std::uint64_t seed);
std::unique_ptr<Locator> make_serf(std::uint64_t seed);
std::unique_ptr<Locator> make_vivaldi(std::uint64_t seed);

}  // namespace hearsay
