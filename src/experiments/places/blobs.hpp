#pragma once

#include "core/random.hpp"
#include "hearsay/clusters.hpp"

namespace hearsay::sim {

/// The slides' data: normal clouds about random centres in the unit square, with weights from 0.2 to 0.7.
class Blobs {
 public:
  Blobs(std::size_t count, double deviation, Random& random);

  /// An outlier lies anywhere in a square three times as wide.
  [[nodiscard]] Points draw(std::size_t count, double outlier_share, Random& random) const;
  /// With weights that sum to 1.
  [[nodiscard]] const Points& centres() const { return centres_; }

 private:
  Points centres_;
  double deviation_;
};

/// With weights that sum to 1, or to what is left of `total`.
Points as_shares(Points points, double total);

}  // namespace hearsay::sim
