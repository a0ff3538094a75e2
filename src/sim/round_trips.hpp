#pragma once

#include <string>
#include <vector>

#include "hearsay/coordinates.hpp"
#include "table/table.hpp"

namespace hearsay::sim {

/// Round trips in milliseconds, by who measured and to whom. NaN where there is none.
struct RoundTrips {
  /// A square table with no header, in which an empty cell, zero or a negative number was not measured.
  /// Throws InputError.
  static RoundTrips read(const std::string& path, TableOptions options = {});

  [[nodiscard]] std::size_t nodes() const { return rows.size(); }
  /// As `from` measured it, or else as `to` did.
  [[nodiscard]] double either_way(std::size_t from, std::size_t to) const;

  std::vector<std::vector<double>> rows;
  std::size_t absurd = 0;  ///< Cells past kLongestRoundTrip, which count as not measured.
};

}  // namespace hearsay::sim
