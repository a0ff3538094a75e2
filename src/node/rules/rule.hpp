#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/labels.hpp"
#include "node/rules/statistic.hpp"
#include "stats/formula.hpp"

namespace hearsay {

/// The rows that a rule reads from one stream.
struct Source {
  std::string stream;
  std::vector<LabelFilter> filters;
  std::vector<Term> terms;           ///< The last is the row's value; any before it are features.
  std::vector<std::string> columns;  ///< Each term's, as `column_key` spells it.
};

/// A parsed rule, such as `r2(grid{site="a"}, co2 ~ demand + wind) < 0.6`.
struct Rule {
  /// Throws InputError.
  static Rule parse(std::string_view text);

  /// Adds one row of a source, given as the values of its terms. Until a formula has a model, errors are
  /// zero.
  void score(std::size_t source, std::span<const double> terms, double weight, const LinearModel* model,
             Tally& tally) const;

  std::string_view kind;
  std::vector<Source> sources;     ///< Two for a ratio, else one.
  std::optional<Formula> formula;  ///< For a rule whose model hearsay holds.
  bool has_predictions = false;  ///< For a rule about an outside model, whose predictions are the first term.
  std::shared_ptr<const Statistic> statistic;
};

}  // namespace hearsay
