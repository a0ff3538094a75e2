#include "core/time.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "core/scanner.hpp"
#include "hearsay/error.hpp"

namespace hearsay {
namespace {

struct Unit {
  std::string_view name;
  Duration length;
};

// "ms" stands before "m" so that the longer name wins.
constexpr std::array<Unit, 5> kUnits{{{"ms", 1ms}, {"s", 1s}, {"m", 1min}, {"h", 1h}, {"d", 24h}}};
constexpr Duration kLongest = 24h * 3650;

}  // namespace

Duration parse_duration(std::string_view text) {
  if (text == "0") return 0s;
  Scanner scanner(text, "duration");
  double total = 0;
  do {
    const double amount = scanner.number("a length of time, such as 30s, 5m or 1h");
    const auto* unit = std::ranges::find_if(kUnits, [&](const Unit& u) { return scanner.take(u.name); });
    if (unit == kUnits.end()) scanner.fail("a unit: ms, s, m, h or d");
    total += amount * static_cast<double>(unit->length.count());
    if (amount < 0 || total > static_cast<double>(kLongest.count())) {
      throw InputError(fmt::format("the duration '{}' is outside 0s to {}", text, format_duration(kLongest)));
    }
  } while (!scanner.done());
  return Duration(std::llround(total));
}

std::string format_duration(Duration duration) {
  for (const Unit& unit : std::views::reverse(kUnits)) {
    if (duration >= unit.length && duration % unit.length == 0s) {
      return fmt::format("{}{}", duration / unit.length, unit.name);
    }
  }
  return fmt::format("{}s", seconds(duration));
}

}  // namespace hearsay
