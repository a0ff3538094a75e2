#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocols/registry.hpp"

namespace hearsay {

/// The fleet's keys, which the registry carries and so stores.
///
/// The ring holds only for a node whose own key is in it or once was. So a key file with a new key always
/// wins over what is stored, and no stored key can lock a node out.
class Keyring : Pinned {
 public:
  static constexpr std::string_view kEntry = "keyring";

  struct Ring {
    std::vector<wire::Key> keys;       ///< The first is in use.
    std::vector<std::string> removed;  ///< Fingerprints.

    // These throw InputError, and do nothing if it is so already.
    void install(const wire::Key& key);
    void use(const std::string& fingerprint);
    void remove(const std::string& fingerprint);

    [[nodiscard]] const wire::Key* find(std::string_view fingerprint) const;
    [[nodiscard]] bool valid() const { return !keys.empty(); }
    static auto fields(auto& self) { return std::tie(self.keys, self.removed); }
  };

  Keyring(Overlay& overlay, Registry& registry, const std::optional<wire::Key>& own);

  /// Throws InputError if the fleet has no key.
  [[nodiscard]] Ring ring() const;

  void write(const Ring& ring);

 private:
  [[nodiscard]] std::optional<Ring> stored() const;
  void apply();
  void offer(const wire::Contact& peer, std::uint16_t key);

  Overlay& overlay_;
  Registry& registry_;
  std::unique_ptr<wire::Key> own_;
  Time offered_at_ = kLongAgo;
};

}  // namespace hearsay
