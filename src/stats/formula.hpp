#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/scanner.hpp"
#include "hearsay/regression.hpp"

namespace hearsay {

/// A column, or a power or logarithm of one.
struct Term {
  enum class Function : std::uint8_t { kNone, kLog, kLog2, kLog10, kSqrt };

  std::string column;
  Function function = Function::kNone;
  double power = 1;

  /// NaN when the cell is missing, outside the function's domain, or gives a result past limits::kMagnitude.
  [[nodiscard]] double apply(double cell) const;
  [[nodiscard]] std::string name() const;
};

/// `y ~ a + b^2 + log(c)`, with `- 1` for no intercept.
struct Formula {
  std::vector<Term> features;
  Term target;
  Intercept intercept = Intercept::kFitted;

  /// The features and then the target: the layout of a row in a RegressionSummary.
  [[nodiscard]] std::vector<Term> row_terms() const;
  [[nodiscard]] std::size_t coefficients() const {
    return features.size() + (intercept == Intercept::kFitted ? 1 : 0);
  }
  /// Why a feature was left out of a fit, such as "collinear with a, b".
  [[nodiscard]] std::string explain(const DroppedFeature& dropped) const;
};

// These throw InputError.
Term read_term(Scanner& scanner);
/// Reads what follows the `~`.
Formula read_features(Scanner& scanner, Term target);
Formula parse_formula(std::string_view text);

}  // namespace hearsay
