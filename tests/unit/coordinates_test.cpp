#include "hearsay/coordinates.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "sim/embedding.hpp"
#include "wire/codec.hpp"
#include "wire/places.hpp"

namespace hearsay {
namespace {

using enum Locator::Method;

TEST(Coordinates, VivaldiTakesTheSlidesStep) {
  const auto node = Locator::resume(kVivaldi, 1, {.position = {3, 4}}, 0);
  node->observe(1, {}, 10);
  EXPECT_EQ(node->coordinate().position, (std::array<double, 8>{3.375, 4.5}));
  EXPECT_EQ(node->coordinate().error, 0.9375);
}

TEST(Coordinates, SerfsVariantTakesAStepWorkedByHand) {
  // The force is 0.25 · 0.5 · (100 − 50), and the height grows by (6 + 4) / 40 of it.
  const auto node = Locator::resume(kSerf, 1, {.position = {40}, .height = 6, .error = 0.5}, 0);
  node->observe(1, {.height = 4, .error = 0.5}, 100);
  EXPECT_NEAR(node->coordinate().position[0], 46.25, 0.001);
  EXPECT_NEAR(node->coordinate().height, 7.5625, 0.001);
  EXPECT_NEAR(node->coordinate().adjustment, (100 - 57.8125) / 40, 1e-9);
  EXPECT_EQ(node->coordinate().error, 0.5);
}

TEST(Coordinates, RefitTakesAStepWorkedElsewhere) {
  const Coordinate peer{.height = 5};
  const auto node =
      Locator::resume(kRefit, 1, {.position = {30}, .shortcut = {4}, .height = 5, .error = 0.1}, 99);
  node->observe(1, peer, 50);
  EXPECT_NEAR(node->coordinate().error, 0.103385, 1e-6);
  EXPECT_NEAR(node->coordinate().position[0], 33.44615, 1e-5);
  EXPECT_NEAR(node->coordinate().shortcut[0], 3.56923, 1e-5);
  EXPECT_NEAR(node->coordinate().height, 5.86154, 1e-5);
  EXPECT_NEAR(predict_round_trip(node->coordinate(), peer), 40.73846, 1e-5);
}

TEST(Coordinates, ANanOrAnAbsurdRoundTripMovesNobody) {
  for (const Locator::Method method : {kRefit, kSerf, kVivaldi}) {
    const auto node = Locator::make(method, 1);
    ASSERT_TRUE(node->observe(1, {}, 20));
    const Coordinate before = node->coordinate();
    for (const double absurd : {double{NAN}, 0.0, -1.0, 3 * 3600e3, HUGE_VAL})
      EXPECT_FALSE(node->observe(2, {}, absurd));
    for (const Coordinate& unsound :
         {Coordinate{.position = {0, NAN}}, {.shortcut = {1e12}}, {.height = -1}, {.error = NAN}})
      EXPECT_FALSE(node->observe(2, unsound, 20));
    EXPECT_EQ(node->coordinate().position, before.position);
    EXPECT_EQ(std::pair(node->coordinate().error, node->samples()),
              std::pair(before.error, std::uint64_t{1}));
  }
  EXPECT_FALSE(wire::decode<wire::Location>(
      wire::encode(wire::Location{wire::Spot::of(Coordinate{.position = {1e9}})})));
  EXPECT_FALSE(wire::decode<wire::Location>(""));
}

TEST(Coordinates, RefitHasNoUnit) {
  const auto error_at = [](double scale) {
    sim::RoundTrips ring{std::vector(40, std::vector<double>(40))};
    for (int a = 0; a < 40; ++a) {
      for (int b = 0; b < 40; ++b)
        ring.rows[a][b] = a == b ? kMissing : scale * std::min(std::abs(a - b), 40 - std::abs(a - b));
    }
    sim::Embedding embedding(ring, kRefit, 1);
    while (embedding.probes() < 200) embedding.probe();
    return embedding.errors().median;
  };
  EXPECT_LT(error_at(8), 0.08);
  EXPECT_NEAR(error_at(1.0 / 128), error_at(8), 1e-6);
}

}  // namespace
}  // namespace hearsay
