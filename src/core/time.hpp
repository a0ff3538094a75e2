#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace hearsay {

using namespace std::chrono_literals;

using Duration = std::chrono::microseconds;

/// A reading of one node's monotonic clock. Readings of different nodes are never compared.
using Time = std::chrono::time_point<struct MonotonicOrigin, Duration>;

inline constexpr Time kNever = Time::max();
/// Earlier than any reading, yet safe to add to and subtract from.
inline constexpr Time kLongAgo{-std::chrono::years(1000)};

constexpr double seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

constexpr Duration scaled(Duration duration, double factor) {
  return std::chrono::duration_cast<Duration>(duration * factor);
}

/// Reads "500ms", "10s", "1.5m", "1h30m" or "2d". Throws InputError.
Duration parse_duration(std::string_view text);
std::string format_duration(Duration duration);

}  // namespace hearsay
