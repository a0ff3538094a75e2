#include "hearsay/qdigest.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "core/random.hpp"
#include "experiments/rounds.hpp"

namespace hearsay {
namespace {

using Nodes = QDigest::Nodes;

QDigest slides_example() {
  QDigest digest(3, 5);
  for (const int value : {1, 3, 3, 3, 3, 4, 4, 4, 4, 4, 4, 5, 6, 7, 8}) digest.add(value);
  digest.compress();
  return digest;
}

TEST(QDigest, TheSlidesExample) {
  const QDigest digest = slides_example();
  EXPECT_EQ(digest.nodes(), (Nodes{{1, 1}, {6, 2}, {7, 2}, {10, 4}, {11, 6}}));
  const std::map<double, std::uint64_t> expected{{0, 3},   {0.1, 3},  {0.25, 3}, {0.3, 4},
                                                 {0.5, 4}, {0.7, 6},  {0.75, 6}, {0.8, 6},
                                                 {0.9, 8}, {0.99, 8}, {1, 8}};
  for (const auto& [q, value] : expected) EXPECT_EQ(digest.right_edge_quantile(q), value) << q;
}

TEST(QDigest, MergesAsWorkedByHand) {
  QDigest doubled = slides_example();
  doubled.merge(doubled);
  EXPECT_EQ(doubled.nodes(), (Nodes{{1, 2}, {6, 4}, {7, 4}, {10, 8}, {11, 12}}));
  QDigest mixed = slides_example();
  mixed.merge(QDigest(3, 5, {{8, 3}, {9, 3}, {15, 9}}));
  EXPECT_EQ(mixed.nodes(), (Nodes{{1, 1}, {2, 6}, {3, 4}, {10, 4}, {11, 6}, {15, 9}}));
}

TEST(QDigest, OnePassIsNotAlwaysEnough) {
  QDigest digest(3, 2, {{4, 1}, {5, 1}, {8, 2}});
  digest.compress_once();
  EXPECT_EQ(digest.nodes(), (Nodes{{1, 2}, {8, 2}}));
  digest.compress();
  EXPECT_EQ(digest.nodes(), (Nodes{{1, 2}, {2, 2}}));
}

TEST(QDigest, KeepsItsBoundsThroughMerges) {
  constexpr unsigned kDepth = 12;
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    Random random(seed);
    const double k = random.between(20, 400);
    QDigest all(kDepth, k);
    std::vector<double> values;
    for (int part = 0; part < 8; ++part) {
      QDigest digest(kDepth, k);
      const std::uint64_t range = 1 + random.below(1U << kDepth);
      for (int i = 0; i < 500; ++i)
        digest.add(static_cast<std::uint64_t>(values.emplace_back(1 + random.below(range))));
      digest.compress();
      all.merge(digest);
    }
    std::ranges::sort(values);
    EXPECT_LE(static_cast<double>(all.nodes().size()), 3 * k);
    for (std::size_t rank = 100; rank < values.size(); rank += 100) {
      const Quantile found = all.distribution().quantile(static_cast<double>(rank) / 4000);
      ASSERT_TRUE(found.low <= values[rank - 1] && values[rank - 1] <= found.high);
      const auto below = static_cast<double>(std::ranges::lower_bound(values, found.high) - values.begin());
      ASSERT_LE(below - static_cast<double>(rank), 4000 * kDepth / k);
    }
  }
}

TEST(Gossip, CopiesCountNodesUnequallyAndHalvesDoNot) {
  const auto fresh = [] {
    std::vector<Holding<QDigest>> nodes;
    for (const std::uint64_t leaf : {8, 9, 10}) nodes.push_back({QDigest(3, 1000, {{leaf, 1}}), 1});
    return nodes;
  };
  auto copied = fresh();
  for (const int other : {0, 2, 0}) sim::add_copies(copied[other], copied[1]);
  EXPECT_EQ(copied[0].summary.nodes(), (Nodes{{8, 2}, {9, 2}, {10, 1}}));

  for (const GossipMode mode : {GossipMode::kPushPull, GossipMode::kPush, GossipMode::kPull}) {
    auto halved = fresh();
    Random random(1);
    for (int round = 0; round < 40; ++round)
      sim::gossip_round(3, random,
                        [&](std::size_t a, std::size_t b) { sim::average(halved[a], halved[b], mode); });
    for (const auto& [leaf, weight] : halved[0].summary.nodes())
      EXPECT_NEAR(weight / halved[0].weight, 1.0 / 3, 1e-6);
  }
}

}  // namespace
}  // namespace hearsay
