#include "node/watch/records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/limits.hpp"
#include "hearsay/error.hpp"

namespace hearsay {
namespace {

constexpr std::array<std::string_view, 2> kAlgorithms{"lend", "dremo"};

}  // namespace

Rule WatchSpec::compile() const {
  Rule parsed = Rule::parse(rule);
  if (window < 1s) throw InputError("a window must last at least 1s");
  const std::uint64_t most_rows = limits::kWindowValues / (parsed.sources.front().terms.size() + 1);
  if (rows > most_rows) {
    throw InputError(fmt::format(
        "this rule's window holds at most {} rows; use a time window, which has no limit", most_rows));
  }
  if (refit && !parsed.formula)
    throw InputError("only a rule with a formula, such as y ~ a + b, can be refitted");
  if (!by.empty()) check_name(by, "the label to group by");
  if (forget_after > 0s && by.empty()) throw InputError("only a watch with groups can forget them; add --by");
  if (forget_after > 0s && forget_after < 2s) throw InputError("a group is kept for at least 2s");
  return parsed;
}

std::vector<std::string> WatchSpec::labels_of(const Source& source) const {
  std::vector<std::string> labels;
  std::ranges::transform(source.filters, std::back_inserter(labels), &LabelFilter::label);
  if (!by.empty()) labels.push_back(column_key(by));
  return labels;
}

bool Model::suits(const Formula& formula) const {
  const auto tame = [](double coefficient) { return std::abs(coefficient) <= limits::kMagnitude; };
  const auto known = [&](std::uint32_t index) { return index < formula.features.size(); };
  return linear.slopes.size() == formula.features.size() && tame(linear.intercept) &&
         std::ranges::all_of(linear.slopes, tame) &&
         std::ranges::all_of(dropped, [&](const DroppedFeature& feature) {
           return known(feature.index) && std::ranges::all_of(feature.collinear_with, known);
         });
}

std::string_view to_string(State state) {
  constexpr std::array kNames{"ok", "unknown", "pending", "firing"};
  return kNames.at(static_cast<std::size_t>(state));
}

std::string_view to_string(Model::Origin origin) {
  constexpr std::array kNames{"given", "first fit", "refit by hand", "automatic refit"};
  return kNames.at(static_cast<std::size_t>(origin));
}

std::string_view to_string(Algorithm algorithm) {
  return kAlgorithms.at(static_cast<std::size_t>(algorithm));
}

Algorithm algorithm_named(std::string_view name) {
  const auto* found = std::ranges::find(kAlgorithms, name);
  if (found == kAlgorithms.end()) {
    throw InputError(fmt::format("unknown algorithm {}: use one of {}", quote(name),
                                 join({kAlgorithms.begin(), kAlgorithms.end()})));
  }
  return static_cast<Algorithm>(found - kAlgorithms.begin());
}

}  // namespace hearsay
