#include <array>
#include <hearsay/histogram.hpp>
#include <hearsay/regression.hpp>
#include <iostream>

// Two machines summarise their own data, and a third merges the summaries.
int main() {
  hearsay::ExponentialHistogram fleet;
  hearsay::RegressionSummary power;
  for (int machine = 0; machine < 2; ++machine) {
    hearsay::ExponentialHistogram latency;
    hearsay::RegressionSummary rows(1);
    for (int i = 1; i <= 500; ++i) {
      const double load = (500 * machine) + i;
      latency.add(load);
      rows.add(std::array{load, 100 + (0.5 * load)});
    }
    if (!fleet.merge_encoded(latency.encode())) return 1;
    power.merge(rows);
  }
  const hearsay::LinearModel model = power.fit().model;
  std::cout << "p99 " << fleet.distribution().quantile(0.99).value << '\n'
            << "watts = " << model.intercept << " + " << model.slopes[0] << " load\n";
}
