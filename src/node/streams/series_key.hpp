#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/labels.hpp"

/// A series is named by one string: its column on a line, then each label and its value on a line, in order.
/// That costs a fifth of a map of labels, and keeps the series of one column together.
namespace hearsay::series_key {

/// The label that says how a metric was sent: "counter", "gauge" or "distribution".
inline constexpr std::string_view kTypeLabel = "metric_type";

inline std::string of_column(std::string_view column) { return std::string(column) + '\n'; }

inline void add_label(std::string& key, std::string_view label, std::string_view value) {
  if (!value.empty()) key.append(label).append(1, '\t').append(value).append(1, '\n');
}

inline std::string_view column(std::string_view key) { return key.substr(0, key.find('\n')); }

/// Calls `use` with each label and its value.
template <class Use>
void for_each_label(std::string_view key, const Use& use) {
  for (key.remove_prefix(key.find('\n') + 1); !key.empty(); key.remove_prefix(key.find('\n') + 1)) {
    const std::size_t tab = key.find('\t');
    use(key.substr(0, tab), key.substr(tab + 1, key.find('\n') - tab - 1));
  }
}

inline std::string_view label(std::string_view key, std::string_view wanted) {
  std::string_view found;
  for_each_label(key, [&](std::string_view name, std::string_view value) {
    if (name == wanted) found = value;
  });
  return found;
}

/// Of the series that takes what has no room of its own. It keeps only the column and the type.
inline std::string overflow_of(std::string_view key) {
  std::string shared = of_column(column(key));
  add_label(shared, "", "overflow");
  add_label(shared, kTypeLabel, label(key, kTypeLabel));
  return shared;
}

inline bool is_overflow(std::string_view key) { return !label(key, "").empty(); }

}  // namespace hearsay::series_key
