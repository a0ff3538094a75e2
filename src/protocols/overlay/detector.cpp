#include "protocols/overlay/detector.hpp"

#include <cmath>

namespace hearsay {
namespace {

constexpr double kGapsOfPatience = 1.5;
constexpr int kProbeSteps = 7;
constexpr int kHelpers = 3;

}  // namespace

Detector::Detector(Env& env, Link& link, Peers& peers)
    : env_(env), link_(link), peers_(peers), heartbeat_(env, [this] { beat(); }) {
  link.stalled.listen([this](NodeId peer) { check(peer); });
  peers.down.listen([this](const Peer& peer, Peers::Loss loss) { on_down(peer, loss); });
}

void Detector::check(NodeId peer) {
  if (!peers_.is_alive(peer)) return;
  const auto [probe, is_new] = probes_.try_emplace(peer, *this, peer);
  if (is_new) probe->second.timer.after(0s);
}

void Detector::step(NodeId peer) {
  Probe& probe = probes_.at(peer);
  if (link_.last_heard(peer) > probe.began) {
    probes_.erase(peer);
    return;
  }
  // A peer that others can reach gets longer, since the path to it may only be lossy.
  if (probe.steps >= (probe.vouched_for ? 3 * kProbeSteps : kProbeSteps)) {
    peers_.lose(peer, probe.vouched_for ? Peers::Loss::kUnreachable : Peers::Loss::kDied);
    count_loss(2);
    return;
  }
  const wire::Contact target = link_.contact(peer);
  link_.post(target, wire::Ping{});
  if (!probe.vouched_for && (probe.steps == 2 || probe.steps == 4)) {
    for (int i = 0; i < kHelpers; ++i) {
      const NodeId helper = peers_.random_alive();
      if (helper != peer) link_.post(helper, wire::PingForMe{target});
    }
  }
  ++probe.steps;
  probe.timer.after(env_.profile().probe_gap);
}

// More losses than lifetimes explain suggest a partition, and probing all peers at once beats timing out on
// each in turn. A loss that we found ourselves weighs twice as much as one that we were told of.
void Detector::count_loss(int weight) {
  constexpr int kSuspicious = 3;
  const Duration recent = 2 * env_.profile().parent_check;
  if (env_.now() - counting_since_ > recent) {
    counting_since_ = env_.now();
    losses_ = 0;
  }
  losses_ += weight;
  const double usual = peers_.lifetimes ? static_cast<double>(peers_.alive().size()) * seconds(recent) /
                                              peers_.lifetimes->mean()
                                        : 0;
  if (losses_ < kSuspicious + std::floor(6 * usual) || last_sweep_ >= counting_since_) return;
  last_sweep_ = env_.now();
  for (const NodeId id : peers_.alive()) check(id);
}

void Detector::on(const wire::Contact& from, const wire::PingForMe& request) {
  link_.post(request.target, wire::Ping{from.id});
}

void Detector::on(const wire::Contact& /*from*/, const wire::Vouch& vouch) {
  if (const auto probe = probes_.find(vouch.target); probe != probes_.end()) probe->second.vouched_for = true;
}

void Detector::beat_to(NodeId watcher, std::vector<wire::Contact> mourners) {
  if (watcher == watcher_ && mourners == mourners_) return;
  if (watcher != watcher_) peers_.send(watcher_, wire::Will{});
  watcher_ = watcher;
  link_.time_sends_to(watcher);
  mourners_ = std::move(mourners);
  peers_.send(watcher_, wire::Will{.interval = env_.profile().heartbeat, .mourners = mourners_});
  heartbeat_.after(env_.profile().heartbeat);
}

Time Detector::next_heartbeat() const {
  return std::max(env_.now(), link_.last_sent() + env_.profile().heartbeat);
}

Duration Detector::usual_delay() const {
  return (env_.profile().heartbeat / 2) + scaled(env_.profile().probe_gap, kGapsOfPatience + kProbeSteps);
}

void Detector::beat() {
  if (watcher_ == NodeId{}) return;
  if (next_heartbeat() > env_.now()) {
    heartbeat_.at(next_heartbeat());
    return;
  }
  link_.touch(watcher_);
  heartbeat_.after(env_.profile().heartbeat);
}

void Detector::on(const wire::Contact& from, const wire::Will& will) {
  if (will.interval == 0s) {
    wards_.erase(from.id);
    return;
  }
  wards_.try_emplace(from.id, *this, from.id).first->second.will = will;
  listen_for(from.id);
}

void Detector::listen_for(NodeId peer) {
  Ward& ward = wards_.at(peer);
  const Duration patience = ward.will.interval + scaled(env_.profile().probe_gap, kGapsOfPatience);
  const Time overdue = link_.last_heard(peer) + patience;
  if (overdue <= env_.now()) check(peer);
  ward.timer.at(overdue > env_.now() ? overdue : env_.now() + patience);
}

void Detector::on_down(const Peer& peer, Peers::Loss loss) {
  const NodeId id = peer.contact.id;
  probes_.erase(id);
  if (id == watcher_) watcher_ = {};
  const auto ward = wards_.extract(id);
  if (!ward || loss != Peers::Loss::kDied) return;
  for (const wire::Contact& mourner : ward.mapped().will.mourners) {
    if (mourner.id != env_.self()) link_.post(mourner, wire::Obituary{id, peer.contact.incarnation});
  }
}

void Detector::on(const wire::Contact& from, const wire::Obituary& obituary) {
  if (!peers_.is_alive(obituary.id) || link_.contact(obituary.id).incarnation > obituary.incarnation) return;
  if (from.id == obituary.id) {
    peers_.lose(obituary.id, Peers::Loss::kUnreachable);
  } else if (env_.now() - link_.last_heard(obituary.id) < kProbeSteps * env_.profile().probe_gap) {
    check(obituary.id);
  } else {
    peers_.lose(obituary.id, Peers::Loss::kDied);
    count_loss(1);
  }
}

void Detector::say_goodbye() {
  for (const NodeId id : peers_.alive()) link_.post(id, wire::Obituary{env_.self(), link_.incarnation()});
}

}  // namespace hearsay
