#include "node/key_desk.hpp"

#include <fmt/core.h>

namespace hearsay {

void KeyDesk::list(const Done<KeyReport>& done) {
  const Keyring::Ring ring = fleet_.keyring.ring();
  insistent_.await_spread(
      std::string(Keyring::kEntry), [ring, done](const std::optional<Coverage>& coverage) {
        coverage ? done(KeyReport{ring, *coverage})
                 : done(Failure("someone else has just changed the keys; look at them, and try again"));
      });
}

void KeyDesk::edit(bool needs_everyone, const std::function<void(Keyring::Ring&)>& change,
                   const Done<KeyReport>& done) {
  Keyring::Ring changed = fleet_.keyring.ring();
  change(changed);
  list([this, needs_everyone, changed, done](const Outcome<KeyReport>& before) {
    if (!std::holds_alternative<KeyReport>(before)) {
      done(before);
      return;
    }
    const Coverage coverage = value_of(before).coverage;
    const std::string count = fmt::format("only {} of {} have the current keys", coverage.reporting,
                                          count_of(coverage.expected, "node"));
    if (coverage.reporting * 2 <= coverage.expected) {
      done(Failure(count + "; try again when most of the fleet is in reach"));
    } else if (needs_everyone && coverage.reporting < coverage.expected) {
      done(Failure(count +
                   ", and the rest may need this one to come back. Wait for them, retire them, or add "
                   "--force and give them a new key file"));
    } else {
      fleet_.keyring.write(changed);
      list(done);
    }
  });
}

void KeyDesk::install(const wire::Key& key, const Done<KeyReport>& done) {
  edit(false, [&](Keyring::Ring& ring) { ring.install(key); }, done);
}

void KeyDesk::use(const std::string& fingerprint, const Done<KeyReport>& done) {
  edit(false, [&](Keyring::Ring& ring) { ring.use(fingerprint); }, done);
}

void KeyDesk::remove(const std::string& fingerprint, bool by_force, const Done<KeyReport>& done) {
  edit(!by_force, [&](Keyring::Ring& ring) { ring.remove(fingerprint); }, done);
}

}  // namespace hearsay
