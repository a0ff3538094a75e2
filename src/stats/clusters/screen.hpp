#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "hearsay/clusters.hpp"

namespace hearsay {

/// Finds points' nearest centres in single precision, and says where rounding leaves the answer in doubt. So
/// it may round differently on each processor, and no result depends on that.
class CentreScreen {
 public:
  static constexpr std::size_t kBlock = 64;
  static constexpr std::int32_t kInDoubt = -1;
  using Nearest = std::array<std::int32_t, kBlock>;

  CentreScreen(const Points& points, const Points& centres);

  /// For the block of points from `first`.
  Nearest find(std::size_t first);

  struct alignas(64) Column : std::array<float, kBlock> {};

 private:
  const Points& points_;
  std::vector<double> origins_;  // The first point, once for each point of a block.
  std::vector<float> centres_;
  std::vector<float> rows_;
  std::vector<Column> columns_;
};

}  // namespace hearsay
