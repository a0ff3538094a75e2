#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "hearsay/distribution.hpp"

namespace hearsay {

/// The q-digest of Shrivastava and others: weights on the nodes of a binary tree over the whole numbers from
/// 1 to 2^depth. Compressed, it has at most 3k nodes, and a quantile's rank is off by at most depth / k of
/// the total. Unlike ExponentialHistogram, it bounds no value's error and depends on the order of merges.
class QDigest {
 public:
  /// The root is 1, the children of n are 2n and 2n + 1, and the leaf of a value v is 2^depth + v - 1.
  using Nodes = std::map<std::uint64_t, double>;

  /// A node, as the values that it covers.
  struct Span {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    double weight = 0;
  };

  /// Throws InputError unless the depth is from 1 to 52 and k is at least 1.
  QDigest(unsigned depth, double k, const Nodes& nodes = {});

  /// Throws InputError for a value outside the range. Takes effect at the next `compress`, and one comes
  /// unasked often enough to bound memory.
  void add(std::uint64_t value, double weight = 1);
  /// Folds light families into their parents, from the leaves up. One pass, as on the slides, can leave some.
  bool compress_once();
  void compress();
  /// Throws InputError if the depths differ.
  void merge(const QDigest& other);
  void scale(double factor);
  [[nodiscard]] QDigest split();

  [[nodiscard]] double weight() const { return weight_; }
  [[nodiscard]] Nodes nodes() const;
  [[nodiscard]] std::vector<Span> spans() const;
  /// The slides' rule: the right edge of the first node, in post-order, at which the weight is reached.
  [[nodiscard]] std::uint64_t right_edge_quantile(double q) const;
  [[nodiscard]] Distribution distribution() const;

 private:
  using Level = std::vector<std::pair<std::uint64_t, double>>;

  void take_in_added();

  double k_;
  double weight_ = 0;
  std::vector<Level> levels_;  // From the root down, each in order of id.
  Level added_;
};

}  // namespace hearsay
