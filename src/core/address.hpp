#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>

namespace hearsay {

/// Where a transport delivers datagrams.
struct Address {
  std::string ip;  ///< 4 or 16 bytes in network order; empty when unknown.
  std::uint16_t port = 0;

  [[nodiscard]] bool is_v6() const { return ip.size() == 16; }
  [[nodiscard]] bool is_unspecified() const { return ip.find_first_not_of('\0') == std::string::npos; }

  /// What IP and UDP add to each datagram.
  [[nodiscard]] std::size_t header_bytes() const { return is_v6() ? 48 : 28; }

  auto operator<=>(const Address&) const = default;
  [[nodiscard]] bool valid() const { return ip.empty() || ip.size() == 4 || is_v6(); }
  static auto fields(auto& self) { return std::tie(self.ip, self.port); }
};

std::string to_string(const Address& address);

/// An address as a user writes it, before any name is resolved.
struct HostPort {
  std::string host;
  std::uint16_t port = 0;
};

/// Reads "host:port", "[::1]:port" or a host alone. Throws InputError.
HostPort parse_host_port(std::string_view text, std::uint16_t default_port);
std::string to_string(const HostPort& endpoint);

}  // namespace hearsay
