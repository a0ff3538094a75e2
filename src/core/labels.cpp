#include "core/labels.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace hearsay {

LabelFilter LabelFilter::parse(std::string_view text) {
  auto [label, value] = parse_assignment(text, "a filter");
  const bool negated = label.ends_with('!');
  if (negated) label.pop_back();
  check_name(label, "a filter's label");
  if (!value.empty()) check_name(value, "a filter's value");
  return {.label = column_key(label), .value = std::move(value), .negated = negated};
}

bool passes_all(std::span<const LabelFilter> filters, const Labels& labels) {
  return std::ranges::all_of(
      filters, [&](const LabelFilter& filter) { return filter.passes(label_in(labels, filter.label)); });
}

}  // namespace hearsay
