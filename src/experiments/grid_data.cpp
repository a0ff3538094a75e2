#include "experiments/grid_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <numbers>

#include "core/random.hpp"

namespace hearsay::sim {

std::string grid_like_csv(std::size_t rows) {
  constexpr double kRowsPerDay = 96;
  Random random(1);
  boost::random::normal_distribution<double> normal;
  std::string csv = "demand_mw,wind_mw,co2_tph\n";
  double weather = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const double day = static_cast<double>(row) / kRowsPerDay;
    const double drift = std::clamp((3 * static_cast<double>(row) / static_cast<double>(rows)) - 1, 0.0, 1.0);
    weather = (0.98 * weather) + (0.2 * normal(random));
    const double demand = 3600 - (700 * std::cos(2 * std::numbers::pi * day)) + (80 * normal(random));
    const double wind = std::clamp(1300 + (700 * weather), 0.0, 3200.0);
    const double co2 = 300 + ((0.36 + (0.13 * drift)) * (demand - wind)) + (85 * normal(random));
    csv += fmt::format("{:.0f},{:.0f},{:.0f}\n", demand, wind, co2);
  }
  return csv;
}

}  // namespace hearsay::sim
