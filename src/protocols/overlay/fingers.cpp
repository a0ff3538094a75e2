#include "protocols/overlay/fingers.hpp"

#include <algorithm>

namespace hearsay {
namespace {

constexpr int kPings = 3;
constexpr int kRacesPerRefresh = 4;
// A new finger can mean a new parent, so it must be nearer by more than noise.
constexpr double kNearer = 0.8;
constexpr Duration kNoise = 2ms;

}  // namespace

Fingers::Fingers(Env& env, Link& link, Peers& peers, Ring& ring, Router& router)
    : env_(env),
      link_(link),
      peers_(peers),
      ring_(ring),
      router_(router),
      next_race_(env.now() + env.random().jitter(env.profile().finger_refresh / 2)),
      timer_(env, [this] { tend_all(); }) {
  if (!ring.discovers()) return;
  ring.changed.listen([this] { resize(); });
  peers.up.listen([this](NodeId peer) { adopt(peer); });
}

void Fingers::assume() {
  const RoutingTable& table = ring_.table();
  std::vector<NodeId> chosen;
  slots_.resize(table.finger_slots());
  for (Slot& slot : slots_) {
    chosen.push_back(RoutingTable::first_from(peers_.alive(), table.finger_target(chosen.size())));
    slot.due = env_.now() + env_.random().between(0s, interval(chosen.back()));
    timer_.no_later_than(slot.due);
  }
  ring_.set_fingers(std::move(chosen));
}

void Fingers::resize() {
  const Time soon = env_.now() + env_.profile().settle;
  const std::size_t count = ring_.table().finger_slots();
  if (count > slots_.size()) timer_.no_later_than(soon);
  slots_.resize(count, {.due = soon});
  for (std::size_t slot = 0; slot < count; ++slot) {
    const NodeId finger = ring_.finger(slot);
    if (finger == NodeId{} || peers_.is_alive(finger) || slots_[slot].wanted != NodeId{}) continue;
    slots_[slot].due = std::min(slots_[slot].due, soon);
    timer_.no_later_than(soon);
  }
}

Duration Fingers::interval(NodeId finger) const {
  return env_.profile().finger_interval(peers_.lifetimes, peers_.age(finger, link_.last_heard(finger)));
}

void Fingers::tend_all() {
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot].due <= env_.now()) tend(slot);
  }
  for (const Slot& slot : slots_) timer_.no_later_than(slot.due);
  if (!adapts() || slots_.empty()) return;
  if (next_race_ <= env_.now()) start_race();
  if (!std::ranges::all_of(slots_, &Slot::has_raced)) timer_.no_later_than(next_race_);
}

void Fingers::tend(std::size_t slot) {
  const Profile& profile = env_.profile();
  Slot& own = slots_[slot];
  const NodeId finger = ring_.finger(slot);
  own.wanted = {};
  if (ring_.table().is_near(ring_.table().finger_target(slot))) {
    own.due = env_.now() + profile.finger_refresh;
  } else if (!peers_.is_alive(finger)) {
    own = {.due = env_.now() + env_.random().jitter(2 * profile.collect_limit)};
    search(slot);
  } else if (!adapts()) {
    own.due = env_.now() + env_.random().jitter(interval(finger));
    search(slot);
  } else if (const Time next = link_.last_heard(finger) + interval(finger); next > env_.now()) {
    // Lifetimes may turn out shorter than we know.
    own.due = std::min(next, env_.now() + profile.finger_refresh);
    own.unanswered = 0;
  } else if (own.unanswered++ < kPings) {
    own.due = env_.now() + profile.first_resend;
    link_.post(finger, wire::FingerPing{});
  } else {
    ring_.set_finger(slot, {});
  }
}

void Fingers::search(std::size_t slot) {
  router_.find_fingers(ring_.table().finger_target(slot), adapts() ? 1 : 0,
                       [this, slot](const std::vector<wire::Contact>& found) { want(slot, found.front()); });
}

void Fingers::want(std::size_t slot, const wire::Contact& contact) {
  if (slot >= slots_.size() || contact.id == env_.self()) return;
  slots_[slot].wanted = contact.id;
  peers_.is_alive(contact.id) ? adopt(contact.id) : peers_.meet(contact);
}

void Fingers::adopt(NodeId peer) {
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot].wanted != peer) continue;
    slots_[slot].wanted = {};
    if (!adapts() && !peers_.is_alive(ring_.finger(slot)))
      slots_[slot].due = env_.now() + env_.random().jitter(interval(peer));
    ring_.set_finger(slot, peer);
  }
}

void Fingers::start_race() {
  const Profile& profile = env_.profile();
  next_race_ = env_.now() + env_.random().jitter(profile.finger_refresh / kRacesPerRefresh);
  const auto slot =
      static_cast<std::size_t>(std::ranges::find(slots_, false, &Slot::has_raced) - slots_.begin());
  if (slot == slots_.size()) return;
  slots_[slot].has_raced = true;
  // A race costs as much as some twenty checks, which only a finger that will last can repay.
  const NodeId finger = ring_.finger(slot);
  if (!peers_.is_alive(finger) || interval(finger) < profile.finger_refresh) return;
  router_.find_fingers(ring_.table().finger_target(slot), RoutingTable::kDepth,
                       [this, slot, finger](std::vector<wire::Contact> runners) {
                         if (!peers_.is_alive(finger)) return;
                         std::erase_if(runners,
                                       [&](const wire::Contact& other) { return other.id == finger; });
                         runners.push_back(link_.contact(finger));
                         for (const wire::Contact& runner : runners) link_.post(runner, wire::FingerPing{});
                         race_ = std::make_unique<Race>(slot, std::move(runners), env_.now());
                       });
}

void Fingers::on(const wire::Contact& from, const wire::FingerPing& /*ping*/) {
  link_.post(from, wire::FingerPong{});
}

void Fingers::on(const wire::Contact& from, const wire::FingerPong& /*pong*/) {
  if (!race_ || std::ranges::count(race_->runners, from) == 0) return;
  const Duration took = env_.now() - race_->began;
  if (race_->first.id == NodeId{}) {
    race_->first = from;
    race_->first_took = took;
  }
  if (from != race_->runners.back()) return;
  const auto race = std::move(race_);
  if (race->first_took + kNoise < scaled(took, kNearer) && took < env_.profile().give_up)
    want(race->slot, race->first);
}

}  // namespace hearsay
