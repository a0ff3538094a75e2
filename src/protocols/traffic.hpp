#pragma once

#include <array>
#include <cstdint>

#include "wire/messages.hpp"
#include "wire/seal.hpp"

namespace hearsay {

/// Bytes include the IP and UDP headers, the seal, acknowledgements and resends.
struct Usage {
  std::uint64_t messages = 0;
  std::uint64_t datagrams = 0;
  std::uint64_t acks = 0;  ///< Datagrams that carried nothing but an acknowledgement.
  std::uint64_t bytes = 0;

  Usage& operator+=(const Usage& other) {
    messages += other.messages;
    datagrams += other.datagrams;
    acks += other.acks;
    bytes += other.bytes;
    return *this;
  }

  Usage operator-(const Usage& earlier) const {
    return {messages - earlier.messages, datagrams - earlier.datagrams, acks - earlier.acks,
            bytes - earlier.bytes};
  }
};

struct Traffic {
  static constexpr Duration kMonth = 30 * 24h;

  std::array<Usage, static_cast<std::size_t>(wire::Purpose::kLast) + 1> sent{};
  std::uint64_t received_bytes = 0;
  std::array<std::uint64_t, static_cast<std::size_t>(wire::Rejection::kLast) + 1> rejected{};

  Usage& of(wire::Purpose purpose) { return sent.at(static_cast<std::size_t>(purpose)); }
  [[nodiscard]] const Usage& of(wire::Purpose purpose) const {
    return sent.at(static_cast<std::size_t>(purpose));
  }

  [[nodiscard]] Usage total() const {
    Usage sum;
    for (const Usage& usage : sent) sum += usage;
    return sum;
  }
};

}  // namespace hearsay
