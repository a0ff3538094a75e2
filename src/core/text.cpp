#include "core/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/limits.hpp"
#include "hearsay/error.hpp"

namespace hearsay {
namespace {

bool is_control(char c) { return static_cast<unsigned char>(c) < 0x20 || c == 0x7f; }

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string column_key(std::string_view name) {
  std::string key;
  for (const char c : trim(name)) {
    if (c == ' ' || c == '_' || c == '-') {
      if (!key.ends_with('_')) key += '_';
    } else {
      key += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    }
  }
  return key;
}

double number_or_nan(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() && std::isfinite(value) ? value : NAN;
}

std::uint64_t parse_whole(std::string_view text, std::string_view what, std::uint64_t low,
                          std::uint64_t high) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || value < low || value > high) {
    throw InputError(
        fmt::format("{} must be a whole number from {} to {}, not {}", what, low, high, quote(text)));
  }
  return value;
}

std::size_t parse_choice(std::string_view text, std::string_view what,
                         const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, column_key(text), column_key);
  if (found == names.end())
    throw InputError(fmt::format("{} is one of {}, not {}", what, join(names), quote(text)));
  return found - names.begin();
}

std::pair<std::string, std::string> parse_assignment(std::string_view text, std::string_view what) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos) {
    throw InputError(fmt::format("{} must be written KEY=VALUE, not {}", what, quote(text)));
  }
  return {std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

bool is_name(std::string_view text) {
  return !text.empty() && text.size() <= limits::kNameBytes && std::ranges::none_of(text, is_control);
}

void check_name(std::string_view name, std::string_view what) {
  if (!is_name(name)) {
    throw InputError(fmt::format("{} must have 1 to {} bytes and no control characters, unlike {}", what,
                                 limits::kNameBytes, quote(name)));
  }
}

std::string printable(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    if (is_control(c)) {
      safe += fmt::format("\\x{:02x}", c);
    } else {
      safe += c;
    }
  }
  return safe;
}

std::string quote(std::string_view text) {
  constexpr std::size_t kShown = 80;
  return fmt::format("'{}{}'", printable(text.substr(0, kShown)), text.size() > kShown ? "..." : "");
}

std::string count_of(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace hearsay
