#include "protocols/overlay/router.hpp"

namespace hearsay {
namespace {

constexpr int kAttempts = 3;
constexpr std::uint32_t kMaxHops = 64;

}  // namespace

Router::Router(Env& env, Link& link, Peers& peers, Ring& ring)
    : env_(env),
      link_(link),
      peers_(peers),
      ring_(ring),
      finger_wait_(env.profile().settle, env.profile().finger_refresh),
      rejoin_timer_(env, [this] { rejoin(); }),
      finger_timer_(env, [this] { refresh_finger(); }) {
  if (!ring.discovers()) return;
  peers.reunited.listen([this](NodeId peer) {
    rejoin_through_ = peer;
    rejoin_timer_.no_later_than(std::max(env_.now(), rejoined_at_ + (2 * env_.profile().settle)));
  });
  ring.changed.listen([this] {
    if (finger_timer_.due() == kNever && !ring_.table().spans_ring())
      finger_timer_.after(env_.profile().settle);
  });
  rejoin_timer_.after(env.random().jitter(env.profile().rejoin));
}

void Router::lookup(NodeId key, std::function<void(std::optional<Owner>)> done) {
  start(key, {}, std::move(done));
}

void Router::start(NodeId key, NodeId through, std::function<void(std::optional<Owner>)> done) {
  ++last_request_;
  Request& request = requests_.try_emplace(last_request_, *this, last_request_).first->second;
  request.key = key;
  request.through = through;
  request.done = std::move(done);
  attempt(last_request_);
}

void Router::attempt(std::uint32_t number) {
  Request& request = requests_.at(number);
  const bool own_place = request.through != NodeId{};
  const auto hop = own_place ? request.through : ring_.table().next_hop(request.key, {});
  if (!hop) {
    finish(number, Owner{.contact = peers_.self().contact, .name = peers_.self().name});
  } else if (request.attempts++ == kAttempts) {
    finish(number, std::nullopt);
  } else {
    peers_.send(*hop,
                wire::Lookup{.request = number, .key = request.key, .hops = 1, .skip_origin = own_place});
    request.timer.after(env_.profile().collect_limit);
  }
}

void Router::finish(std::uint32_t number, std::optional<Owner> owner) {
  if (const auto request = requests_.extract(number)) request.mapped().done(std::move(owner));
}

void Router::on(const wire::Contact& from, const wire::Lookup& lookup) {
  wire::Lookup onward = lookup;
  if (lookup.hops == 1) onward.origin = from;
  const auto hop = ring_.table().next_hop(lookup.key, lookup.skip_origin ? onward.origin.id : NodeId{});
  if (!hop) {
    link_.post(onward.origin,
               wire::Found{.request = lookup.request, .hops = lookup.hops, .name = peers_.self().name});
  } else if (++onward.hops <= kMaxHops) {
    peers_.send(*hop, onward);
  }
}

void Router::on(const wire::Contact& from, const wire::Found& found) {
  finish(found.request, Owner{.contact = from, .name = found.name, .hops = found.hops});
}

void Router::rejoin() {
  rejoined_at_ = env_.now();
  rejoin_timer_.after(env_.random().jitter(env_.profile().rejoin));
  NodeId through = std::exchange(rejoin_through_, {});
  // A ring that winds round twice looks right to every neighbour, but not from far away.
  if (peers_.find(through) == nullptr && !ring_.table().spans_ring()) through = peers_.random_alive();
  if (peers_.find(through) == nullptr) return;
  start(env_.self(), through, [this](const std::optional<Owner>& successor) {
    if (successor) peers_.meet(successor->contact);
  });
}

void Router::refresh_finger() {
  const std::vector<NodeId> targets = ring_.table().finger_targets();
  if (targets.empty()) return;
  finger_timer_.after(env_.random().jitter(finger_wait_.next()));
  lookup(targets[next_finger_++ % targets.size()], [this](const std::optional<Owner>& owner) {
    if (!owner || owner->contact.id == env_.self() || peers_.find(owner->contact.id) != nullptr) return;
    peers_.meet(owner->contact);
    // One stale finger suggests more.
    finger_wait_.reset();
    finger_timer_.within(finger_wait_.next());
  });
}

}  // namespace hearsay
