#include "protocols/overlay/router.hpp"

#include <algorithm>
#include <cmath>

namespace hearsay {
namespace {

constexpr int kAttempts = 4;
constexpr std::uint32_t kMaxHops = 64;
// Were only the very best recommended, every finger would end at the same few nodes.
constexpr double kNearlyAsSafe = 1.5;

}  // namespace

Router::Router(Env& env, Link& link, Peers& peers, Ring& ring)
    : env_(env), link_(link), peers_(peers), ring_(ring), rejoin_timer_(env, [this] { rejoin(); }) {
  if (!ring.discovers()) return;
  peers.reunited.listen([this](NodeId peer) {
    rejoin_through_ = peer;
    rejoin_timer_.no_later_than(std::max(env_.now(), rejoined_at_ + (2 * env_.profile().settle)));
  });
  rejoin_timer_.after(env.random().jitter(env.profile().rejoin));
}

void Router::lookup(NodeId key, std::function<void(std::optional<Owner>)> done) {
  start({.key = key, .purpose = wire::Purpose::kQuery}, {}, std::move(done));
}

void Router::find_fingers(NodeId target, std::uint8_t most,
                          std::function<void(std::vector<wire::Contact>)> found) {
  start({.key = target, .purpose = wire::Purpose::kFingers, .candidates = most}, {},
        [found = std::move(found)](const std::optional<Owner>& owner) {
          if (owner) found(owner->candidates.empty() ? std::vector{owner->contact} : owner->candidates);
        });
}

void Router::start(const wire::Lookup& lookup, NodeId through,
                   std::function<void(std::optional<Owner>)> done) {
  ++last_request_;
  Request& request = requests_.try_emplace(last_request_, *this, last_request_).first->second;
  request.lookup = lookup;
  request.lookup.request = last_request_;
  request.lookup.hops = 1;
  request.through = through;
  request.done = std::move(done);
  attempt(last_request_);
}

void Router::attempt(std::uint32_t number) {
  Request& request = requests_.at(number);
  const auto hop = request.through != NodeId{} ? request.through : next_hop(request.lookup.key, {});
  if (!hop) {
    finish(number, Owner{.contact = peers_.self().contact, .name = peers_.self().name});
  } else if (request.attempts++ == kAttempts) {
    finish(number, std::nullopt);
  } else {
    forward(*hop, request.lookup);
    const Duration limit = env_.profile().collect_limit;
    request.timer.after(std::exchange(request.lookup.careful, true) ? limit : limit / 3);
  }
}

// Any successor that has the key among its own neighbours leaves one more hop, so the nearest will do.
std::optional<NodeId> Router::next_hop(NodeId key, NodeId skip) const {
  const RoutingTable& table = ring_.table();
  std::optional<NodeId> hop = table.next_hop(key, skip);
  if (table.is_near(key) || hop != table.successors().back() ||
      env_.profile().finger_upkeep != FingerUpkeep::kAdaptive)
    return hop;
  const std::uint64_t likely_reach = clockwise(table.self, *hop) / 8 * 7;
  Duration least = link_.round_trip(*hop).value_or(Duration::max());
  for (const NodeId other : table.successors()) {
    if (other == skip || clockwise(other, key) > likely_reach) continue;
    if (const auto time = link_.round_trip(other); time && *time < least) {
      least = *time;
      hop = other;
    }
  }
  return hop;
}

void Router::forward(NodeId hop, const wire::Lookup& lookup) {
  lookup.careful ? peers_.send(hop, lookup) : link_.post(hop, lookup);
  if (lookup.purpose == wire::Purpose::kQuery) hopped(hop);
}

void Router::finish(std::uint32_t number, std::optional<Owner> owner) {
  if (const auto request = requests_.extract(number)) request.mapped().done(std::move(owner));
}

void Router::on(const wire::Contact& from, const wire::Lookup& lookup) {
  wire::Lookup onward = lookup;
  if (lookup.hops == 1) onward.origin = from;
  const NodeId skip = lookup.purpose == wire::Purpose::kRing ? onward.origin.id : NodeId{};
  const auto hop = next_hop(lookup.key, skip);
  if (!hop) {
    link_.post(onward.origin,
               wire::Found{.request = lookup.request,
                           .hops = lookup.hops,
                           .name = lookup.purpose == wire::Purpose::kQuery ? peers_.self().name : "",
                           .purpose = lookup.purpose,
                           .candidates = recommend(onward)});
  } else if (++onward.hops <= kMaxHops) {
    forward(*hop, onward);
  }
}

std::vector<wire::Contact> Router::recommend(const wire::Lookup& lookup) const {
  if (lookup.candidates == 0) return {};
  std::vector<NodeId> ids{env_.self()};
  // A finger's range is as long as its reach.
  std::ranges::copy_if(ring_.table().successors(), std::back_inserter(ids), [&](NodeId id) {
    return clockwise(lookup.key, id) < clockwise(lookup.origin.id, lookup.key);
  });
  const double shape = peers_.lifetimes ? peers_.lifetimes->shape : 1;
  const auto hazard = [&](NodeId id) { return std::pow(1 + seconds(peers_.age(id, env_.now())), shape - 1); };
  const double safe = kNearlyAsSafe * hazard(std::ranges::min(ids, {}, hazard));
  std::vector<wire::Contact> contacts;
  for (const NodeId id : ids) {
    if (hazard(id) <= safe && contacts.size() < lookup.candidates)
      contacts.push_back(id == env_.self() ? wire::Contact{} : link_.contact(id));
  }
  return contacts;
}

void Router::on(const wire::Contact& from, const wire::Found& found) {
  Owner owner{.contact = from, .name = found.name, .hops = found.hops, .candidates = found.candidates};
  std::ranges::replace(owner.candidates, wire::Contact{}, from);
  finish(found.request, std::move(owner));
}

void Router::rejoin() {
  rejoined_at_ = env_.now();
  rejoin_timer_.after(env_.random().jitter(env_.profile().rejoin));
  NodeId through = std::exchange(rejoin_through_, {});
  // A ring that winds round twice looks right to every neighbour, but not from far away.
  if (!peers_.is_alive(through) && !ring_.table().spans_ring()) through = peers_.random_alive();
  if (!peers_.is_alive(through)) return;
  start({.key = env_.self(), .purpose = wire::Purpose::kRing}, through,
        [this](const std::optional<Owner>& successor) {
          if (successor) peers_.meet(successor->contact);
        });
}

}  // namespace hearsay
