#pragma once

#include "node/insist.hpp"
#include "node/outcome.hpp"

namespace hearsay {

struct KeyReport {
  Keyring::Ring ring;
  Coverage coverage;  ///< `reporting` counts the nodes that hold this ring.
};

/// What users ask about the fleet's keys. Each edit first makes sure that it can cut nobody off.
class KeyDesk : Pinned {
 public:
  KeyDesk(Fleet& fleet, Insistent& insistent) : fleet_(fleet), insistent_(insistent) {}

  // These throw InputError if the fleet has no key, or the edit makes no sense.
  void list(const Done<KeyReport>& done);
  void install(const wire::Key& key, const Done<KeyReport>& done);
  void use(const std::string& fingerprint, const Done<KeyReport>& done);
  /// Unless `by_force`, every expected node must hold the ring, so that none still depends on this key.
  void remove(const std::string& fingerprint, bool by_force, const Done<KeyReport>& done);

 private:
  void edit(bool needs_everyone, const std::function<void(Keyring::Ring&)>& change,
            const Done<KeyReport>& done);

  Fleet& fleet_;
  Insistent& insistent_;
};

}  // namespace hearsay
