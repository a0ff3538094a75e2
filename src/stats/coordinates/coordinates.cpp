#include "hearsay/coordinates.hpp"

#include <algorithm>

#include "stats/coordinates/methods.hpp"

namespace hearsay {

bool Coordinate::is_sound() const {
  const auto is_tame = [](double length) { return std::abs(length) <= kLongestRoundTrip; };
  return std::ranges::all_of(position, is_tame) && std::ranges::all_of(shortcut, is_tame) &&
         is_tame(height) && height >= 0 && is_tame(adjustment) && error >= 0 && std::isfinite(error);
}

double predict_round_trip(const Coordinate& a, const Coordinate& b) {
  const double raw = raw_distance(a, b);
  const double adjusted = raw + (a.adjustment + b.adjustment);
  return adjusted > 0 ? adjusted : std::max(0.0, raw);
}

std::unique_ptr<Locator> Locator::make(Method method, std::uint64_t seed) {
  if (method == Method::kRefit) return make_refit(seed);
  return method == Method::kSerf ? make_serf(seed) : make_vivaldi(seed);
}

std::unique_ptr<Locator> Locator::resume(Method method, std::uint64_t seed, const Coordinate& coordinate,
                                         std::uint64_t samples) {
  auto locator = make(method, seed);
  if (!coordinate.is_sound()) return locator;
  locator->own_ = coordinate;
  locator->samples_ = samples;
  return locator;
}

bool Locator::observe(std::uint64_t peer, const Coordinate& theirs, double round_trip) {
  constexpr double kNanosecond = 1e-6;
  const bool is_plausible = round_trip >= kNanosecond && round_trip <= kLongestRoundTrip;
  if (!is_plausible || !theirs.is_sound()) return false;
  const Coordinate before = own_;
  ++samples_;
  update(peer, theirs, round_trip);
  if (!own_.is_sound()) own_ = before;
  return true;
}

}  // namespace hearsay
