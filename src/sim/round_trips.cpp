#include "sim/round_trips.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/text.hpp"
#include "hearsay/error.hpp"

namespace hearsay::sim {

RoundTrips RoundTrips::read(const std::string& path, TableOptions options) {
  options.has_header = false;
  Table table(Input::open(path), std::move(options));
  const std::size_t width = table.columns().size();
  RoundTrips matrix;
  bool has_any = false;
  while (matrix.nodes() <= width && table.next()) {
    std::vector<double>& row = matrix.rows.emplace_back();
    for (std::size_t column = 0; column < width; ++column) {
      const double length = table.number(column);
      const bool is_measured = length > 0 && length <= kLongestRoundTrip && column + 1 != matrix.nodes();
      row.push_back(is_measured ? length : kMissing);
      matrix.absurd += length > kLongestRoundTrip ? 1 : 0;
      has_any = has_any || is_measured;
    }
  }
  if (matrix.nodes() != width || !has_any) {
    throw InputError(
        fmt::format("{} must be a square table of round-trip times in ms, with no header; it has {} and {}{}",
                    table.input().name, count_of(width, "column"),
                    matrix.nodes() > width ? "more rows" : count_of(matrix.nodes(), "row"),
                    has_any ? "" : ", and no round trip"));
  }
  return matrix;
}

double RoundTrips::either_way(std::size_t from, std::size_t to) const {
  return std::isnan(rows[from][to]) ? rows[to][from] : rows[from][to];
}

}  // namespace hearsay::sim
