#include "sim/round_trips.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "hearsay/error.hpp"

namespace hearsay::sim {

namespace {

bool is_number(double cell) { return !std::isnan(cell); }

// Without the empty column after a last separator.
std::vector<std::vector<double>> read_cells(Table& table) {
  std::vector<std::vector<double>> rows;
  while (rows.size() <= table.columns().size() && table.next()) {
    std::vector<double>& row = rows.emplace_back();
    for (std::size_t column = 0; column < table.columns().size(); ++column)
      row.push_back(table.number(column));
  }
  if (rows.size() + 1 == table.columns().size() &&
      std::ranges::none_of(rows, is_number, [](const auto& row) { return row.back(); })) {
    for (std::vector<double>& row : rows) row.pop_back();
  }
  return rows;
}

}  // namespace

RoundTrips RoundTrips::read(const std::string& path, TableOptions options) {
  options.has_header = false;
  Table table(Input::open(path), std::move(options));
  RoundTrips matrix{read_cells(table)};
  bool has_any = false;
  for (std::size_t from = 0; from < matrix.nodes(); ++from) {
    for (std::size_t to = 0; to < matrix.rows[from].size(); ++to) {
      double& length = matrix.rows[from][to];
      matrix.absurd += length > kLongestRoundTrip ? 1 : 0;
      if (from == to || length <= 0 || length > kLongestRoundTrip) length = kMissing;
      has_any = has_any || is_number(length);
    }
  }
  if (!has_any || matrix.nodes() != matrix.rows.front().size()) {
    const std::size_t width = table.columns().size();
    throw InputError(fmt::format("{} must be a square table of round-trip times in ms; it has {} and {}{}",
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
