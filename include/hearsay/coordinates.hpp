#pragma once

#include <array>
#include <cstdint>
#include <memory>

/// Network coordinates: points whose distances predict round trips. All lengths are in milliseconds.
namespace hearsay {

/// No round trip, and no part of a coordinate, is longer. A longer one is a fault, not a measurement.
inline constexpr double kLongestRoundTrip = 60'000;

struct Coordinate {
  std::array<double, 8> position{};
  /// Distance here is taken off, which lets two hops be quicker than one, as they can be on the internet.
  std::array<double, 4> shortcut{};
  double height = 0;      ///< Added to every round trip, as an access link is.
  double adjustment = 0;  ///< Serf's correction.
  double error = 1;       ///< The usual relative error of its predictions.

  [[nodiscard]] bool is_sound() const;
};

double predict_round_trip(const Coordinate& a, const Coordinate& b);

/// Moves one node's coordinate as it measures round trips.
class Locator {
 public:
  enum class Method : std::uint8_t {
    kRefit,    ///< Ours: a robust least-squares step over the last 32 peers.
    kSerf,     ///< Vivaldi as HashiCorp's Serf has it, with its defaults.
    kVivaldi,  ///< Vivaldi in two dimensions, as on the slides.
  };

  static std::unique_ptr<Locator> make(Method method, std::uint64_t seed);
  /// Goes on from a coordinate that so many samples have shaped.
  static std::unique_ptr<Locator> resume(Method method, std::uint64_t seed, const Coordinate& coordinate,
                                         std::uint64_t samples);

  Locator(const Locator&) = delete;
  Locator& operator=(const Locator&) = delete;
  virtual ~Locator() = default;

  /// False, and nothing changes, if the peer's coordinate or the round trip is not sound.
  bool observe(std::uint64_t peer, const Coordinate& theirs, double round_trip);

  [[nodiscard]] const Coordinate& coordinate() const { return own_; }
  [[nodiscard]] std::uint64_t samples() const { return samples_; }

 protected:
  Locator() = default;
  /// `samples_` counts this one already.
  virtual void update(std::uint64_t peer, const Coordinate& theirs, double round_trip) = 0;

  Coordinate own_;
  std::uint64_t samples_ = 0;
};

}  // namespace hearsay
