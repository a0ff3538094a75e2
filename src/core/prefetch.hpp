#pragma once

#include <cstddef>
#include <ranges>

namespace hearsay {

/// Starts to load memory that will be read soon. It changes nothing but speed.
inline void prefetch(const void* start, std::size_t bytes = 1) {
  constexpr std::size_t kLine = 64;
  const auto* first = static_cast<const char*>(start);
  for (std::size_t offset = 0; offset < bytes; offset += kLine) __builtin_prefetch(first + offset);
  if (bytes > 1) __builtin_prefetch(first + bytes - 1);
  // Without this, GCC takes a function that only prefetches for one that does nothing, and drops its calls.
  asm volatile("");
}

template <std::ranges::contiguous_range Range>
void prefetch(const Range& range) {
  prefetch(range.data(), range.size() * sizeof(*range.data()));
}

}  // namespace hearsay
