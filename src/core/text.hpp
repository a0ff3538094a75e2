#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/labels.hpp"

namespace hearsay {

std::string_view trim(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// What two spellings of one column name have in common: "Wind MW" and "wind_mw" give the same key.
std::string column_key(std::string_view name);

/// A finite decimal number and nothing else; or NaN, which a tight loop handles faster than an optional.
double number_or_nan(std::string_view text);
inline std::optional<double> parse_number(std::string_view text) {
  const double value = number_or_nan(text);
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

/// A decimal integer within bounds. Throws InputError that names `what`.
std::uint64_t parse_whole(std::string_view text, std::string_view what, std::uint64_t low,
                          std::uint64_t high);

/// Which of the names the text is. Throws InputError that names `what`.
std::size_t parse_choice(std::string_view text, std::string_view what, const std::vector<std::string>& names);

/// Splits KEY=VALUE. Throws InputError that names `what`.
std::pair<std::string, std::string> parse_assignment(std::string_view text, std::string_view what);

/// Whether the text is short, not empty and free of control characters.
bool is_name(std::string_view text);
/// Throws InputError unless `is_name`.
void check_name(std::string_view name, std::string_view what);

/// Text from a user or a peer, made safe for one line of a terminal or a log.
std::string printable(std::string_view text);

/// As `printable`, in quotes, and cut short if it is long.
std::string quote(std::string_view text);

/// "1 row", "2 rows".
std::string count_of(std::uint64_t count, std::string_view noun);

}  // namespace hearsay
