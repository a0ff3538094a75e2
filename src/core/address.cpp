#include "core/address.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/text.hpp"
#include "hearsay/error.hpp"

namespace hearsay {

Address Address::of_inbox(std::uint64_t number) {
  const auto bytes = std::bit_cast<std::array<char, sizeof number>>(number);
  return {.ip = Ip({bytes.data(), bytes.size()})};
}

std::uint64_t Address::inbox() const {
  std::uint64_t number = 0;
  std::memcpy(&number, ip.bytes().data(), sizeof number);
  return number;
}

bool names_loopback(std::string_view host) {
  return column_key(host) == "localhost" || host == "::1" ||
         (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string::npos);
}

std::string to_string(const Address& address) {
  if (address.is_inbox()) return fmt::format("inbox:{:016x}", address.inbox());
  if (address.ip.empty()) return "unknown";
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(address.is_v6() ? AF_INET6 : AF_INET, address.ip.bytes().data(), text.data(), text.size());
  return to_string(HostPort{.host = text.data(), .port = address.port});
}

HostPort parse_host_port(std::string_view text, std::uint16_t default_port) {
  std::string_view host = text;
  std::uint16_t port = default_port;
  const std::size_t colon = text.rfind(':');
  if (colon != std::string_view::npos && !text.ends_with(']')) {
    host = text.substr(0, colon);
    const auto digits = text.substr(colon + 1);
    port = static_cast<std::uint16_t>(parse_whole(digits, fmt::format("the port of '{}'", text), 0, 65535));
  }
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (host.empty() || host.find_first_of(bracketed ? "/ []" : "/ []:") != std::string_view::npos) {
    throw InputError(
        fmt::format("'{}' is not an address: write HOST:PORT, or [ADDRESS]:PORT for IPv6", text));
  }
  return {.host = std::string(host), .port = port};
}

std::string to_string(const HostPort& endpoint) {
  if (endpoint.host.find(':') == std::string::npos) return fmt::format("{}:{}", endpoint.host, endpoint.port);
  return fmt::format("[{}]:{}", endpoint.host, endpoint.port);
}

}  // namespace hearsay
