#pragma once

#include "hearsay/clusters.hpp"

namespace hearsay {

inline double squared_distance(const double* a, const double* b, std::size_t dimensions) {
  double squares = 0;
  for (std::size_t i = 0; i < dimensions; ++i) squares += (a[i] - b[i]) * (a[i] - b[i]);
  return squares;
}

/// Orders the clusters by weight, and keeps the first `most` of those that have any.
Clusters heaviest_first(const Clusters& clusters, std::size_t most = Clusters::kLeftOut);

}  // namespace hearsay
