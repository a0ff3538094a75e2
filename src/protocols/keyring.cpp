#include "protocols/keyring.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "hearsay/error.hpp"
#include "wire/codec.hpp"

namespace hearsay {
namespace {

// The whole ring must fit one datagram.
constexpr std::size_t kRemovedKept = 40;

auto place_of(Keyring::Ring& ring, const std::string& fingerprint) {
  const auto found = std::ranges::find(ring.keys, fingerprint, &wire::Key::fingerprint);
  if (found == ring.keys.end())
    throw NotFound(fmt::format("the key {} is not installed; 'hearsay keys list' shows those that are",
                               quote(fingerprint)));
  return found;
}

}  // namespace

const wire::Key* Keyring::Ring::find(std::string_view fingerprint) const {
  const auto found = std::ranges::find(keys, fingerprint, &wire::Key::fingerprint);
  return found == keys.end() ? nullptr : &*found;
}

Keyring::Keyring(Overlay& overlay, Registry& registry, const std::optional<wire::Key>& own)
    : overlay_(overlay), registry_(registry), own_(own ? std::make_unique<wire::Key>(*own) : nullptr) {
  registry.changed.listen([this](const wire::Entry& entry) {
    if (entry.key == kEntry) apply();
  });
  overlay.link.heard_in_spare_key.listen(
      [this](const wire::Contact& peer, std::uint16_t key) { offer(peer, key); });
  apply();
}

std::optional<Keyring::Ring> Keyring::stored() const {
  const wire::Entry* entry = registry_.find(kEntry);
  auto ring = entry == nullptr || !own_ ? std::nullopt : wire::decode<Ring>(entry->value);
  if (!ring) return std::nullopt;
  const std::string own = own_->fingerprint();
  return ring->find(own) != nullptr || std::ranges::count(ring->removed, own) > 0 ? ring : std::nullopt;
}

Keyring::Ring Keyring::ring() const {
  if (!own_) throw InputError("this fleet has no key; restart each agent with --key-file to give it one");
  return stored().value_or(Ring{.keys = {*own_}});
}

void Keyring::apply() {
  if (!own_) return;
  const Ring now = ring();
  overlay_.link.set_keys(now.keys);
  if (now.find(own_->fingerprint()) != nullptr) return;
  overlay_.env.notify(
      {.kind = Event::Kind::kProblem,
       .subject = own_->fingerprint(),
       .state = "key_file_outdated",
       .detail = fmt::format("the fleet has removed this key; put {} in the key file, or this agent "
                             "could not rejoin without its state folder",
                             now.keys.front().fingerprint())});
}

// Two parts of a fleet that each rotated by themselves share only a spare key, and cannot form the tree edge
// that would carry the later ring. The peer answers this in kind, and the pause ends the exchange there.
void Keyring::offer(const wire::Contact& peer, std::uint16_t key) {
  const wire::Entry* entry = registry_.find(kEntry);
  const Time now = overlay_.env.now();
  if (entry == nullptr || now - offered_at_ < overlay_.env.profile().give_up / 2) return;
  offered_at_ = now;
  overlay_.link.post(peer, wire::Entries{.entries = {*entry}, .purpose = wire::Purpose::kRules}, key);
}

void Keyring::Ring::install(const wire::Key& key) {
  if (find(key.fingerprint()) != nullptr) return;
  if (keys.size() == limits::kKeys)
    throw InputError(fmt::format("a fleet has at most {} keys; remove one first", limits::kKeys));
  if (std::ranges::count(keys, key.wire_id(), &wire::Key::wire_id) > 0)
    throw InputError("by rare chance, datagrams could not tell this key from an installed one; make another");
  keys.push_back(key);
  std::erase(removed, key.fingerprint());
}

void Keyring::Ring::use(const std::string& fingerprint) {
  std::iter_swap(place_of(*this, fingerprint), keys.begin());
}

void Keyring::Ring::remove(const std::string& fingerprint) {
  if (std::ranges::count(removed, fingerprint) > 0) return;
  const auto place = place_of(*this, fingerprint);
  if (place == keys.begin())
    throw InputError("that key is in use; choose another with 'hearsay keys use' first");
  keys.erase(place);
  removed.push_back(fingerprint);
  if (removed.size() > kRemovedKept) removed.erase(removed.begin());
}

void Keyring::write(const Ring& ring) {
  if (wire::encode(ring) == wire::encode(this->ring())) return;
  const NodeId self = overlay_.env.self();
  registry_.write({.key = std::string(kEntry),
                   .stamp = {.major = registry_.stamp_of(kEntry).major + 1, .author = self, .writer = self},
                   .value = wire::encode(ring)},
                  wire::Purpose::kRules);
}

}  // namespace hearsay
