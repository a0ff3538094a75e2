#pragma once

#include <tuple>

namespace hearsay {

/// Weight, mean and centred sum of squares. Centring keeps the variance of 1e9 ± 1 accurate.
struct Moments {
  double weight = 0;
  double mean = 0;
  double squares = 0;

  void add(double value, double value_weight = 1) { merge({.weight = value_weight, .mean = value}); }

  void merge(const Moments& other) {
    if (other.weight == 0) return;
    const double shift = other.mean - mean;
    const double share = other.weight / (weight + other.weight);
    squares += other.squares + (weight * share * shift * shift);
    mean += share * shift;
    weight += other.weight;
  }

  /// The weighted sum of squared distances from `centre`.
  [[nodiscard]] double squares_about(double centre) const {
    return squares + (weight * (mean - centre) * (mean - centre));
  }

  [[nodiscard]] bool valid() const { return weight >= 0 && squares >= 0; }
  static auto fields(auto& self) { return std::tie(self.weight, self.mean, self.squares); }
};

}  // namespace hearsay
