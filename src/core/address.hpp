#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>

namespace hearsay {

/// 4 or 16 bytes in network order, or the 8 of an inbox; none when unknown.
class Ip {
 public:
  Ip() = default;
  explicit Ip(std::string_view bytes) { merge_encoded(bytes); }

  [[nodiscard]] std::string_view bytes() const { return {bytes_.data(), size_}; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  [[nodiscard]] std::string_view encode() const { return bytes(); }
  bool merge_encoded(std::string_view bytes) {
    if (bytes.size() != 4 && bytes.size() != 8 && bytes.size() != bytes_.size()) return false;
    bytes_ = {};
    size_ = static_cast<std::uint8_t>(bytes.copy(bytes_.data(), bytes_.size()));
    return true;
  }

  auto operator<=>(const Ip&) const = default;

 private:
  std::array<char, 16> bytes_{};
  std::uint8_t size_ = 0;
};

/// Where a transport delivers datagrams.
struct Address {
  /// An inbox belongs to a transport other than IP, such as a broker. Round trips to one say nothing of
  /// place.
  static Address of_inbox(std::uint64_t number);

  Ip ip;
  std::uint16_t port = 0;

  [[nodiscard]] bool is_inbox() const { return ip.bytes().size() == 8; }
  [[nodiscard]] std::uint64_t inbox() const;
  [[nodiscard]] bool is_v6() const { return ip.bytes().size() == 16; }
  [[nodiscard]] bool is_unspecified() const {
    return !is_inbox() && ip.bytes().find_first_not_of('\0') == std::string::npos;
  }

  /// What IP and UDP add to each datagram, or else IP, TCP and NATS.
  [[nodiscard]] std::size_t header_bytes() const { return is_inbox() ? 104 : (is_v6() ? 48 : 28); }

  auto operator<=>(const Address&) const = default;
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
/// Whether the name or address means this machine, whatever DNS says.
bool names_loopback(std::string_view host);

}  // namespace hearsay
