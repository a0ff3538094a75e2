#pragma once

#include <span>
#include <vector>

#include "core/random.hpp"

/// The slides' data: whole numbers from 1 to σ.
namespace hearsay::sim {

inline constexpr unsigned kItemDepth = 16;
inline constexpr double kSigma = 1U << kItemDepth;

/// From a normal distribution, with those out of range drawn again.
std::vector<double> draw_items(Random& random, std::size_t count, double mean, double deviation);

/// How far from `q` the value's rank among the sorted items is, in percentage points.
double rank_error(std::span<const double> sorted, double q, double value);
double exact_quantile(std::span<const double> sorted, double q);

}  // namespace hearsay::sim
