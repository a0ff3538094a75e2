#include "node/rules/rule.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "hearsay/error.hpp"

namespace hearsay {
namespace {

// A wild model must not overflow the sum of squared errors.
constexpr double kLargestError = limits::kMagnitude * limits::kMagnitude;

Source read_source(Scanner& scanner) {
  Source source{.stream = scanner.name("a stream", "-:/")};
  check_name(source.stream, "a stream's name");
  if (!scanner.take("{") || scanner.take("}")) return source;
  do {
    LabelFilter filter{.label = column_key(scanner.name("a label", "-"))};
    filter.negated = scanner.take("!=");
    if (!filter.negated && !scanner.take("=")) scanner.fail("'=' or '!='");
    filter.value = scanner.name("a label's value, such as \"eu\",", "-");
    source.filters.push_back(std::move(filter));
  } while (scanner.take(","));
  scanner.expect("}");
  return source;
}

void read_model(Scanner& scanner, Rule& rule) {
  if (!scanner.take(",")) scanner.fail("', y ~ a + b' or ', actual, predicted'");
  Term target = read_term(scanner);
  if (scanner.take("~")) {
    rule.formula = read_features(scanner, std::move(target));
    rule.sources.front().terms = rule.formula->row_terms();
    return;
  }
  if (!scanner.take(",")) scanner.fail("'~' and the features, or ',' and the predicted column,");
  rule.sources.front().terms = {read_term(scanner), std::move(target)};
  rule.has_predictions = true;
}

void read_arguments(Scanner& scanner, StatisticKind::Arguments arguments, Rule& rule) {
  using enum StatisticKind::Arguments;
  rule.sources.push_back(read_source(scanner));
  if (arguments == kModel) {
    read_model(scanner, rule);
  } else if (arguments == kSecondStream) {
    if (!scanner.take(",")) scanner.fail("',' and the denominator's stream");
    rule.sources.push_back(read_source(scanner));
    for (Source& source : rule.sources) source.terms = {Term{.column = kValueColumn}};
  } else if (scanner.take(",")) {
    rule.sources.front().terms = {read_term(scanner)};
  } else if (arguments == kColumn) {
    rule.sources.front().terms = {Term{.column = kValueColumn}};
  }
}

}  // namespace

Rule Rule::parse(std::string_view text) {
  if (text.size() > limits::kRuleBytes) {
    throw InputError(
        fmt::format("the rule has {} bytes, and the limit is {}", text.size(), limits::kRuleBytes));
  }
  Scanner scanner(text, "rule");
  Statistic::Settings settings;
  std::string name = column_key(scanner.name("a statistic, such as r2 or p99,"));
  if (const auto percentile = name.starts_with('p') ? parse_number(name.substr(1)) : std::nullopt) {
    settings.percentile = *percentile;
    name = "p";
  }
  const StatisticKind& kind = statistic_named(name);

  Rule rule{.kind = kind.name};
  scanner.expect("(");
  read_arguments(scanner, kind.arguments, rule);
  scanner.expect(")");
  settings.fires_above = scanner.take(">");
  if (!settings.fires_above && !scanner.take("<")) scanner.fail("'<' or '>' and a threshold");
  settings.threshold = scanner.number("a threshold (only '<' and '>' compare)");
  scanner.expect_end();

  for (Source& source : rule.sources) {
    for (const Term& term : source.terms) source.columns.push_back(column_key(term.column));
  }
  if (rule.formula) {
    settings.intercept = rule.formula->intercept;
    settings.coefficients = rule.formula->coefficients();
  }
  rule.statistic = kind.make(settings);
  return rule;
}

void Rule::score(std::size_t source, std::span<const double> terms, double weight, const LinearModel* model,
                 Tally& tally) const {
  Statistic::Row row{
      .value = terms.empty() ? 0 : terms.back(), .weight = weight, .is_denominator = source == 1};
  if (has_predictions) row.error = row.value - terms.front();
  if (model != nullptr)
    row.error = std::clamp(row.value - model->predict(terms), -kLargestError, kLargestError);
  ++tally.rows;
  if (!row.is_denominator) tally.values.add(row.value, weight);
  statistic->score(row, tally);
}

}  // namespace hearsay
