#include "wire/seal.hpp"

#include <sodium.h>

#include <bit>
#include <cstring>

#include "core/limits.hpp"
#include "hearsay/error.hpp"

namespace hearsay::wire {
namespace {

static_assert(std::endian::native == std::endian::little, "header fields are copied as they lie in memory");

constexpr std::size_t kHeaderBytes = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES;
constexpr std::size_t kTagBytes = crypto_aead_xchacha20poly1305_ietf_ABYTES;
static_assert(kHeaderBytes + kTagBytes == Sealer::kOverhead);

struct Slot {
  std::size_t offset;
  std::size_t size;
};
constexpr Slot kVersion{0, 1};
constexpr Slot kKeyId{1, 2};
constexpr Slot kSender{3, 8};
constexpr Slot kIncarnation{11, 4};
constexpr Slot kBoot{15, 4};
constexpr Slot kCounter{19, 5};
constexpr std::uint64_t kToAnyone = 0x80;

void put(std::string& datagram, Slot slot, std::uint64_t value) {
  std::memcpy(&datagram[slot.offset], &value, slot.size);
}

std::uint64_t get(std::string_view datagram, Slot slot) {
  std::uint64_t value = 0;
  std::memcpy(&value, &datagram[slot.offset], slot.size);
  return value;
}

unsigned char* raw(void* bytes) { return static_cast<unsigned char*>(bytes); }
const unsigned char* raw(const void* bytes) { return static_cast<const unsigned char*>(bytes); }

void start_sodium() {
  if (sodium_init() < 0) throw Failure("libsodium could not start");
}

std::uint64_t checksum(std::string_view datagram, NodeId recipient) {
  return bits(hash_of(datagram.substr(0, datagram.size() - kTagBytes), Hash{bits(recipient)}));
}

}  // namespace

Key Key::generate() {
  start_sodium();
  Key key;
  crypto_aead_xchacha20poly1305_ietf_keygen(key.bytes.data());
  return key;
}

std::optional<Key> Key::from_text(std::string_view text) {
  Key key;
  std::size_t size = 0;
  const int status = sodium_base642bin(key.bytes.data(), key.bytes.size(), text.data(), text.size(),
                                       " \t\r\n", &size, nullptr, sodium_base64_VARIANT_ORIGINAL);
  if (status != 0 || size != key.bytes.size()) return std::nullopt;
  return key;
}

std::string Key::to_text() const {
  std::array<char, 64> text{};
  return sodium_bin2base64(text.data(), text.size(), bytes.data(), bytes.size(),
                           sodium_base64_VARIANT_ORIGINAL);
}

bool same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && sodium_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string_view to_string(Rejection rejection) {
  constexpr std::array kNames{"malformed",    "unknown_version", "wrong_key",
                              "misaddressed", "replayed",        "old_incarnation"};
  return kNames.at(static_cast<std::size_t>(rejection));
}

Sealer::Sealer(const std::optional<Key>& key) : key_(key) {
  if (!key) return;
  start_sodium();
  std::array<unsigned char, crypto_generichash_BYTES_MIN> digest{};
  crypto_generichash(digest.data(), digest.size(), key->bytes.data(), key->bytes.size(), nullptr, 0);
  // 0 stands for no key.
  key_id_ = static_cast<std::uint16_t>((((digest[0] * 256U) + digest[1]) % 65535U) + 1U);
}

NodeId Sealer::sender_of(std::string_view datagram) {
  return NodeId{datagram.size() < kOverhead ? 0 : get(datagram, kSender)};
}

std::string Sealer::blank(std::size_t payload_bytes) {
  std::string datagram(kOverhead + payload_bytes, '\0');
  datagram.resize(kHeaderBytes);
  return datagram;
}

void Sealer::seal(std::string& datagram, const Header& header, NodeId recipient) const {
  const std::size_t size = datagram.size() - kHeaderBytes;
  datagram.append(kTagBytes, '\0');
  put(datagram, kVersion, kProtocolVersion | (header.to_anyone ? kToAnyone : 0));
  put(datagram, kKeyId, key_id_);
  put(datagram, kSender, bits(header.sender));
  put(datagram, kIncarnation, header.incarnation);
  put(datagram, kBoot, header.boot);
  put(datagram, kCounter, header.counter);
  if (key_) {
    crypto_aead_xchacha20poly1305_ietf_encrypt(
        raw(&datagram[kHeaderBytes]), nullptr, raw(&datagram[kHeaderBytes]), size, raw(&recipient),
        sizeof recipient, nullptr, raw(datagram.data()), key_->bytes.data());
  } else {
    put(datagram, {kHeaderBytes + size, 8}, checksum(datagram, recipient));
  }
}

std::variant<Opened, Rejection> Sealer::open(std::string_view datagram, NodeId self, Room& room) const {
  if (datagram.size() < kOverhead || datagram.size() > limits::kDatagramBytes) return Rejection::kMalformed;
  if ((get(datagram, kVersion) & ~kToAnyone) != kProtocolVersion) return Rejection::kUnknownVersion;
  if (get(datagram, kKeyId) != key_id_) return Rejection::kWrongKey;

  const Opened opened{.header = {.sender = NodeId{get(datagram, kSender)},
                                 .incarnation = static_cast<std::uint32_t>(get(datagram, kIncarnation)),
                                 .boot = static_cast<std::uint32_t>(get(datagram, kBoot)),
                                 .counter = get(datagram, kCounter),
                                 .to_anyone = (get(datagram, kVersion) & kToAnyone) != 0},
                      .payload = {key_ ? room.data() : &datagram[kHeaderBytes], datagram.size() - kOverhead}};
  const NodeId recipient = opened.header.to_anyone ? NodeId{} : self;
  const bool genuine = key_
                           ? crypto_aead_xchacha20poly1305_ietf_decrypt(
                                 raw(room.data()), nullptr, nullptr, raw(&datagram[kHeaderBytes]),
                                 datagram.size() - kHeaderBytes, raw(&recipient), sizeof recipient,
                                 raw(datagram.data()), key_->bytes.data()) == 0
                           : get(datagram, {datagram.size() - kTagBytes, 8}) == checksum(datagram, recipient);
  if (!genuine) return Rejection::kMisaddressed;
  return opened;
}

}  // namespace hearsay::wire
