#include "stats/formula.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/limits.hpp"
#include "core/rows.hpp"
#include "core/text.hpp"
#include "hearsay/error.hpp"

namespace hearsay {
namespace {

struct NamedFunction {
  std::string_view name;
  double (*apply)(double);
};

// In the order of Term::Function.
constexpr std::array<NamedFunction, 5> kFunctions{{
    {"", [](double x) { return x; }},
    {"log", [](double x) { return std::log(x); }},
    {"log2", [](double x) { return std::log2(x); }},
    {"log10", [](double x) { return std::log10(x); }},
    {"sqrt", [](double x) { return std::sqrt(x); }},
}};

void check_features(const Formula& formula) {
  if (formula.features.empty() || formula.features.size() > RegressionSummary::kMaxFeatures) {
    throw InputError(fmt::format("a formula takes 1 to {} features, not {}", RegressionSummary::kMaxFeatures,
                                 formula.features.size()));
  }
  std::set<std::string> seen;
  for (const Term& term : formula.row_terms()) {
    if (!seen.insert(column_key(term.name())).second) {
      throw InputError(fmt::format("{} stands twice in the formula; remove one", quote(term.name())));
    }
  }
  if (std::ranges::any_of(formula.features, [](const Term& term) { return term.name() == "intercept"; })) {
    throw InputError("'intercept' names the constant coefficient; rename that column or leave it out");
  }
}

}  // namespace

double Term::apply(double cell) const {
  double value =
      function == Function::kNone ? cell : kFunctions.at(static_cast<std::size_t>(function)).apply(cell);
  if (power != 1) value = std::pow(value, power);
  return std::abs(value) <= limits::kMagnitude ? value : kMissing;
}

std::string Term::name() const {
  const std::string_view outer = kFunctions.at(static_cast<std::size_t>(function)).name;
  const std::string base = outer.empty() ? column : fmt::format("{}({})", outer, column);
  return power == 1 ? base : fmt::format("{}^{}", base, power);
}

std::vector<Term> Formula::row_terms() const {
  std::vector<Term> terms = features;
  terms.push_back(target);
  return terms;
}

std::string Formula::explain(const DroppedFeature& dropped) const {
  if (dropped.collinear_with.empty()) return "constant";
  std::vector<std::string> names;
  names.reserve(dropped.collinear_with.size());
  for (const std::uint32_t index : dropped.collinear_with) names.push_back(features.at(index).name());
  return "collinear with " + join(names);
}

Term read_term(Scanner& scanner) {
  // R users write a power as I(x^2).
  const bool wrapped = scanner.take("I(");
  Term term{.column = scanner.name("a column")};
  if (scanner.take("(")) {
    const auto* known = std::ranges::find(kFunctions, term.column, &NamedFunction::name);
    if (known == kFunctions.end()) {
      throw InputError(
          fmt::format("unknown function {}: use log, log2, log10, sqrt or ^", quote(term.column)));
    }
    term.function = static_cast<Term::Function>(known - kFunctions.begin());
    term.column = scanner.name("a column");
    scanner.expect(")");
  }
  if (scanner.take("^") || scanner.take("**")) {
    term.power = scanner.number("a power");
    if (term.power == 0) throw InputError("a power of 0 is the intercept; leave it out");
  }
  if (wrapped) scanner.expect(")");
  check_name(term.column, "a column name");
  return term;
}

Formula read_features(Scanner& scanner, Term target) {
  Formula formula{.target = std::move(target)};
  do {
    Term term = read_term(scanner);
    if (term.name() == "0") {
      formula.intercept = Intercept::kNone;
    } else if (term.name() != "1") {
      formula.features.push_back(std::move(term));
    }
    if (scanner.take("-")) {
      if (!scanner.take("1")) scanner.fail("1, for no intercept (put a name that has a '-' in backticks)");
      formula.intercept = Intercept::kNone;
    }
  } while (scanner.take("+"));
  check_features(formula);
  return formula;
}

Formula parse_formula(std::string_view text) {
  Scanner scanner(text, "formula");
  Term target = read_term(scanner);
  if (!scanner.take("~")) scanner.fail("'~', as in 'y ~ a + b',");
  Formula formula = read_features(scanner, std::move(target));
  scanner.expect_end();
  return formula;
}

}  // namespace hearsay
