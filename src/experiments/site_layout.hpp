#pragma once

#include <vector>

#include "core/random.hpp"

namespace hearsay::sim {

/// A made-up fleet of data centres, in milliseconds of round trip.
///
/// Sites lie on a plane 200 wide and at least 30 apart, and the largest may be ten times the smallest. Routes
/// between two sites are up to a fifth longer than the straight line. Inside a site there are racks of 20, a
/// few tenths apart. Outliers lie anywhere on a wider plane, behind access links of 20 to 100.
class SiteLayout {
 public:
  static constexpr std::size_t kMostSites = 16;

  SiteLayout(std::size_t nodes, std::size_t sites, double outlier_share, Random& random);

  [[nodiscard]] double round_trip(std::size_t from, std::size_t to) const;
  [[nodiscard]] std::size_t sites() const { return sites_; }
  /// `sites()` or more for an outlier.
  [[nodiscard]] std::size_t site_of(std::size_t node) const { return nodes_[node].place; }

 private:
  struct Member {
    std::size_t place = 0;
    std::size_t rack = 0;
    double access = 0;
  };

  std::size_t sites_;
  std::vector<std::pair<double, double>> places_;
  std::vector<double> detours_;
  std::vector<Member> nodes_;
};

}  // namespace hearsay::sim
