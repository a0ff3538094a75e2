#include "experiments/places/blobs.hpp"

#include <array>
#include <boost/random/discrete_distribution.hpp>
#include <boost/random/normal_distribution.hpp>

namespace hearsay::sim {

Blobs::Blobs(std::size_t count, double deviation, Random& random) : deviation_(deviation) {
  while (centres_.size() < count) {
    const std::array centre{random.uniform(), random.uniform()};
    centres_.add(centre, random.between(0.2, 0.7));
  }
  centres_ = as_shares(centres_, centres_.total_weight());
}

Points Blobs::draw(std::size_t count, double outlier_share, Random& random) const {
  const boost::random::discrete_distribution<std::size_t> choose(centres_.weights);
  boost::random::normal_distribution<double> offset(0, deviation_);
  Points points;
  while (points.size() < count) {
    const auto centre = centres_[choose(random)];
    points.add(random.chance(outlier_share)
                   ? std::array{random.between(-1, 2), random.between(-1, 2)}
                   : std::array{centre[0] + offset(random), centre[1] + offset(random)});
  }
  return points;
}

Points as_shares(Points points, double total) {
  for (double& weight : points.weights) weight /= total;
  return points;
}

}  // namespace hearsay::sim
