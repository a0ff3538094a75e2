#pragma once

#include <cstdint>
#include <tuple>

#include "hearsay/moments.hpp"

namespace hearsay {

/// What any rule needs from a set of rows. Each kind of rule says what it adds to `score` and `base`.
struct Tally {
  std::uint64_t rows = 0;
  Moments values;
  double score = 0;
  double base = 0;
  double doubt = 0;  ///< The part of `score` or `base` that came in buckets and could belong to either.

  void merge(const Tally& other) {
    rows += other.rows;
    values.merge(other.values);
    score += other.score;
    base += other.base;
    doubt += other.doubt;
  }

  static auto fields(auto& self) {
    return std::tie(self.rows, self.values, self.score, self.base, self.doubt);
  }
};

}  // namespace hearsay
