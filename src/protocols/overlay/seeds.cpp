#include "protocols/overlay/seeds.hpp"

#include <algorithm>

namespace hearsay {
namespace {

constexpr int kKnocksBeforeWarning = 5;

}  // namespace

Seeds::Seeds(Env& env, Link& link, Peers& peers, Tree& tree, Twins& twins, bool must_join)
    : env_(env),
      link_(link),
      peers_(peers),
      joined_(!must_join),
      wait_(env.profile().probe_gap, env.profile().seed_retry),
      timer_(env, [this] { knock(); }) {
  tree.opened.listen([this](NodeId /*peer*/) { mark_joined(); });
  // One config for the whole fleet names the first node as its own seed.
  twins.heard_self.listen([this](const Address& address) {
    if (addresses_.erase(address) == 0) return;
    own_addresses_.insert(address);
    if (addresses_.empty()) mark_joined();
  });
  peers.down.listen([this](const Peer& peer, Peers::Loss /*loss*/) {
    if (peers_.alive().empty() || addresses_.contains(peer.contact.address)) timer_.within(wait_.next());
  });
}

void Seeds::set(const std::vector<Address>& addresses) {
  const std::set<Address> old = std::exchange(addresses_, {addresses.begin(), addresses.end()});
  for (const Address& own : own_addresses_) addresses_.erase(own);
  if (std::ranges::includes(old, addresses_)) return;
  if (old.empty()) wait_.reset();
  timer_.after(0s);
}

void Seeds::mark_joined() {
  if (!std::exchange(joined_, true)) on_joined();
}

void Seeds::knock() {
  const bool alone = peers_.alive().empty();
  // Each seed that we have not met may be founding a fleet of its own, so those are tried as if we were
  // alone.
  std::vector<std::string> unmet;
  for (const Address& address : addresses_) {
    if (std::ranges::any_of(peers_.alive(),
                            [&](NodeId id) { return link_.contact(id).address == address; })) {
      continue;
    }
    link_.knock({.address = address});
    unmet.push_back(to_string(address));
  }
  if (unmet.empty()) wait_.reset();
  const Duration wait = wait_.next();
  // A seed that failed may come back with a new id, which retries of the old one would never reach.
  const bool seed_failed = std::ranges::any_of(peers_.failed(), [this](const auto& entry) {
    return addresses_.contains(entry.second.peer.contact.address);
  });
  const bool eager =
      alone || (seed_failed && !unmet.empty()) || (!unmet.empty() && wait < env_.profile().seed_retry);
  timer_.after(env_.random().jitter(eager ? wait : 10 * env_.profile().seed_retry));

  unanswered_ = alone && !unmet.empty() && !addresses_.begin()->is_inbox() ? unanswered_ + 1 : 0;
  if (unanswered_ != kKnocksBeforeWarning) return;
  env_.notify({.kind = Event::Kind::kProblem,
               .subject = join(unmet),
               .state = "no_answer",
               .detail =
                   "still trying to join; check that an agent listens there, that UDP gets through, and that "
                   "both have the same key"});
}

}  // namespace hearsay
