#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/id.hpp"
#include "core/limits.hpp"

namespace hearsay::wire {

inline constexpr std::uint8_t kProtocolVersion = 1;

/// The secret that a fleet's members share.
struct Key {
  std::array<unsigned char, 32> bytes{};

  static Key generate();
  /// Reads the base64 that `to_text` writes.
  static std::optional<Key> from_text(std::string_view text);
  [[nodiscard]] std::string to_text() const;

  static constexpr std::size_t kFingerprintLength = 12;
  /// Names the key to people, and gives nothing away.
  [[nodiscard]] std::string fingerprint() const;
  /// Names it in a datagram. Never 0, which stands for no key.
  [[nodiscard]] std::uint16_t wire_id() const;

  [[nodiscard]] std::string encode() const { return to_text(); }
  bool merge_encoded(std::string_view text);
};

/// Compares secrets in a time that does not depend on where they differ.
bool same_secret(std::string_view a, std::string_view b);

/// The clear part of a datagram. It is also the nonce: `boot` is drawn afresh at each start, so even two
/// machines cloned from one image do not repeat one.
struct Header {
  NodeId sender{};
  std::uint32_t incarnation = 0;
  std::uint32_t boot = 0;
  std::uint64_t counter = 0;  ///< 40 bits.
  bool to_anyone = false;     ///< For a seed, whose id the sender does not know yet.
  std::uint16_t key = 0;
  bool is_courtesy = false;  ///< The key is the recipient's choice, and not the sender's.
};

/// Why a datagram or message was dropped.
enum class Rejection : std::uint8_t {
  kMalformed,
  kUnknownVersion,
  kWrongKey,
  kMisaddressed,
  kReplayed,
  kOldIncarnation,
  kLast = kOldIncarnation
};
std::string_view to_string(Rejection rejection);

struct Opened {
  Header header;
  std::string_view payload;
};

/// Encrypts and authenticates datagrams with XChaCha20-Poly1305. The recipient's id is authenticated but not
/// sent, so a node that takes over an address cannot open what was meant for another.
/// With no key the layout and size are the same, but the payload is clear and the tag is a plain checksum.
class Sealer {
 public:
  static constexpr std::size_t kOverhead = 40;

  using Room = std::array<char, limits::kDatagramBytes>;

  /// The first key seals, and any opens.
  explicit Sealer(std::span<const Key> keys);

  [[nodiscard]] std::uint16_t first_key() const { return keys_.empty() ? 0 : keys_.front().first; }

  /// All but the first, each with its id.
  [[nodiscard]] auto spare_keys() const { return std::span(keys_).subspan(keys_.empty() ? 0 : 1); }

  /// Unproven, and 0 if the datagram is too short.
  static NodeId sender_of(std::string_view datagram);
  /// Room for a header. Append the payload, and seal it.
  static std::string blank(std::size_t payload_bytes);
  void seal(std::string& datagram, const Header& header, NodeId recipient) const;
  /// The payload lies in the datagram or in `room`.
  [[nodiscard]] std::variant<Opened, Rejection> open(std::string_view datagram, NodeId self,
                                                     Room& room) const;

 private:
  [[nodiscard]] const Key* find(std::uint16_t id) const;

  std::vector<std::pair<std::uint16_t, Key>> keys_;
};

}  // namespace hearsay::wire
