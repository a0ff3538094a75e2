#include "core/scanner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "hearsay/error.hpp"

namespace hearsay {

std::string_view Scanner::rest() {
  position_ = std::min(text_.size(), text_.find_first_not_of(" \t\r\n", position_));
  return text_.substr(position_);
}

bool Scanner::done() { return rest().empty(); }

bool Scanner::take(std::string_view token) {
  if (!rest().starts_with(token)) return false;
  position_ += token.size();
  return true;
}

void Scanner::expect(std::string_view token) {
  if (!take(token)) fail(quote(token));
}

void Scanner::expect_end() {
  if (!done()) fail("nothing more");
}

std::string Scanner::name(std::string_view expected, std::string_view also) {
  const std::string_view ahead = rest();
  if (ahead.find_first_of("\"'`") == 0) {
    const std::size_t close = ahead.find(ahead.front(), 1);
    if (close == std::string_view::npos) fail("a closing quote");
    position_ += close + 1;
    return std::string(ahead.substr(1, close - 1));
  }
  const auto* end = std::ranges::find_if_not(ahead, [&](unsigned char c) {
    return c >= 0x80 || std::isalnum(c) != 0 || c == '_' || c == '.' ||
           also.find(static_cast<char>(c)) != std::string_view::npos;
  });
  if (end == ahead.begin()) fail(expected);
  position_ += end - ahead.begin();
  return {ahead.begin(), end};
}

double Scanner::number(std::string_view expected) {
  const std::string_view ahead = rest();
  double value = 0;
  const auto [end, error] = std::from_chars(ahead.begin(), ahead.end(), value);
  if (error != std::errc{} || !(std::abs(value) <= limits::kMagnitude)) fail(expected);
  position_ += end - ahead.begin();
  return value;
}

void Scanner::fail(std::string_view expected) {
  const std::string where = done() ? "at the end" : "at " + quote(rest());
  throw InputError(
      fmt::format("cannot read the {} {}: expected {} {}", subject_, quote(text_), expected, where));
}

}  // namespace hearsay
