#include "wire/seal.hpp"

#include <sodium.h>

#include <algorithm>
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
constexpr std::uint64_t kCourtesy = 0x40;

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

auto digest_of(const Key& key) {
  start_sodium();
  std::array<unsigned char, crypto_generichash_BYTES_MIN> digest{};
  crypto_generichash(digest.data(), digest.size(), key.bytes.data(), key.bytes.size(), nullptr, 0);
  return digest;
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

std::string Key::fingerprint() const {
  std::array<char, kFingerprintLength + 1> text{};
  return sodium_bin2hex(text.data(), text.size(), digest_of(*this).data(), kFingerprintLength / 2);
}

std::uint16_t Key::wire_id() const {
  const auto digest = digest_of(*this);
  return static_cast<std::uint16_t>((((digest[0] * 256U) + digest[1]) % 65535U) + 1U);
}

bool Key::merge_encoded(std::string_view text) {
  const auto key = from_text(text);
  if (key) *this = *key;
  return key.has_value();
}

bool same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && sodium_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string_view to_string(Rejection rejection) {
  constexpr std::array kNames{"malformed",    "unknown_version", "wrong_key",
                              "misaddressed", "replayed",        "old_incarnation"};
  return kNames.at(static_cast<std::size_t>(rejection));
}

Sealer::Sealer(std::span<const Key> keys) {
  keys_.reserve(keys.size());
  for (const Key& key : keys) keys_.emplace_back(key.wire_id(), key);
}

const Key* Sealer::find(std::uint16_t id) const {
  const auto found = std::ranges::find(keys_, id, &std::pair<std::uint16_t, Key>::first);
  return found == keys_.end() ? nullptr : &found->second;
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
  put(datagram, kVersion,
      kProtocolVersion | (header.to_anyone ? kToAnyone : 0) | (header.is_courtesy ? kCourtesy : 0));
  const std::uint16_t key_id = header.is_courtesy ? header.key : first_key();
  put(datagram, kKeyId, key_id);
  put(datagram, kSender, bits(header.sender));
  put(datagram, kIncarnation, header.incarnation);
  put(datagram, kBoot, header.boot);
  put(datagram, kCounter, header.counter);
  if (const Key* key = find(key_id)) {
    crypto_aead_xchacha20poly1305_ietf_encrypt(
        raw(&datagram[kHeaderBytes]), nullptr, raw(&datagram[kHeaderBytes]), size, raw(&recipient),
        sizeof recipient, nullptr, raw(datagram.data()), key->bytes.data());
  } else {
    put(datagram, {kHeaderBytes + size, 8}, checksum(datagram, recipient));
  }
}

std::variant<Opened, Rejection> Sealer::open(std::string_view datagram, NodeId self, Room& room) const {
  if (datagram.size() < kOverhead || datagram.size() > limits::kDatagramBytes) return Rejection::kMalformed;
  if ((get(datagram, kVersion) & ~(kToAnyone | kCourtesy)) != kProtocolVersion)
    return Rejection::kUnknownVersion;
  const auto key_id = static_cast<std::uint16_t>(get(datagram, kKeyId));
  const Key* key = find(key_id);
  if (key == nullptr && (key_id != 0 || !keys_.empty())) return Rejection::kWrongKey;

  const Opened opened{
      .header = {.sender = NodeId{get(datagram, kSender)},
                 .incarnation = static_cast<std::uint32_t>(get(datagram, kIncarnation)),
                 .boot = static_cast<std::uint32_t>(get(datagram, kBoot)),
                 .counter = get(datagram, kCounter),
                 .to_anyone = (get(datagram, kVersion) & kToAnyone) != 0,
                 .key = key_id,
                 .is_courtesy = (get(datagram, kVersion) & kCourtesy) != 0},
      .payload = {key != nullptr ? room.data() : &datagram[kHeaderBytes], datagram.size() - kOverhead}};
  const NodeId recipient = opened.header.to_anyone ? NodeId{} : self;
  const bool genuine = key != nullptr
                           ? crypto_aead_xchacha20poly1305_ietf_decrypt(
                                 raw(room.data()), nullptr, nullptr, raw(&datagram[kHeaderBytes]),
                                 datagram.size() - kHeaderBytes, raw(&recipient), sizeof recipient,
                                 raw(datagram.data()), key->bytes.data()) == 0
                           : get(datagram, {datagram.size() - kTagBytes, 8}) == checksum(datagram, recipient);
  if (!genuine) return Rejection::kMisaddressed;
  return opened;
}

}  // namespace hearsay::wire
