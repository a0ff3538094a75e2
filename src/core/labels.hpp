#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <tuple>

namespace hearsay {

using Labels = std::map<std::string, std::string>;

/// Stands for the groups past a limit. No label has a control character.
inline constexpr std::string_view kOverflowGroup = "\t";

struct LabelFilter {
  /// Reads KEY=VALUE or KEY!=VALUE. Throws InputError.
  static LabelFilter parse(std::string_view text);

  /// An absent label is an empty one.
  [[nodiscard]] bool passes(std::string_view actual) const { return (actual == value) != negated; }

  std::string label;  ///< As `column_key` spells it.
  std::string value;
  bool negated = false;

  static auto fields(auto& self) { return std::tie(self.label, self.value, self.negated); }
};

/// Empty if there is no such label.
inline std::string_view label_in(const Labels& labels, const std::string& label) {
  const auto found = labels.find(label);
  return found == labels.end() ? std::string_view() : found->second;
}

bool passes_all(std::span<const LabelFilter> filters, const Labels& labels);

}  // namespace hearsay
