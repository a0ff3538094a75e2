#include "sim/faults/saboteur.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hearsay::sim {
namespace {

// After so many heartbeats in a minority, no node may still say `ok`.
constexpr int kBeatsToNoticeCut = 30;

}  // namespace

void Saboteur::start(Host host) {
  if (simulation_.is_up(host)) return;
  NodeConfig config = simulation_.config(host);
  config.key = arena_.key_file;
  simulation_.configure(host, std::move(config));
  arena_.note("starts", host);
  simulation_.start(host);
  ids_.insert(simulation_.node(host).fleet().env.self());
}

void Saboteur::shake_network() {
  Network& network = simulation_.network;
  network.loss = random_.chance(0.3) ? 0 : random_.between(0.0, random_.chance(0.8) ? 0.1 : 0.3);
  network.duplication = random_.between(0.0, 0.05);
  network.jitter = random_.between(0s, random_.chance(0.9) ? 20ms : 600ms);
  arena_.say(fmt::format("loss {:.2f}, jitter {}", network.loss, format_duration(network.jitter)));
}

void Saboteur::strike(Host host) {
  const double roll = random_.uniform();
  if (roll < 0.33) {
    take_down(random_.chance(0.3) ? root().value_or(host) : host);
  } else if (roll < 0.51) {
    start(host);
  } else if (roll < 0.64) {
    arena_.note("pauses", host);
    simulation_.pause(host, random_.between(0s, 6s));
  } else if (roll < 0.70) {
    arena_.note("clock jumps", host);
    simulation_.jump_clock(host, random_.between(0s, random_.chance(0.7) ? Duration(10s) : Duration(1000h)));
  } else if (roll < 0.75) {
    // Host 0 is the seed of all.
    if (host == 0) return;
    arena_.note("new addresses", host);
    simulation_.move(host);
  } else if (roll < 0.85) {
    shake_network();
  } else if (!simulation_.network.is_cut) {
    cut();
  } else if (random_.chance(0.3)) {
    heal();
  }
}

std::optional<Host> Saboteur::root() const {
  const std::vector<Host> up = simulation_.hosts_up();
  if (up.empty()) return std::nullopt;
  return std::ranges::max(up, {}, [this](Host host) { return simulation_.node(host).fleet().env.self(); });
}

void Saboteur::take_down(Host host) {
  const bool politely = random_.chance(0.2) && !simulation_.is_paused(host);
  arena_.note(politely ? "stops" : "crashes", host);
  politely ? simulation_.stop(host) : simulation_.crash(host);
  if (host != 0 && random_.chance(0.1)) {
    arena_.note("lost disks", host);
    simulation_.disk(host) = {};
    arena_.wiped(host);
  }
  if (!random_.chance(0.7)) return;
  simulation_.at(simulation_.now() + random_.between(0s, random_.chance(0.5) ? 300ms : 15s), [this, host] {
    if (!has_relented_) start(host);
  });
}

void Saboteur::cut() {
  const double share = random_.between(0.1, 0.6);
  sides_.clear();
  std::string side;
  for (Host host = 0; host < simulation_.size(); ++host) {
    sides_.push_back(random_.chance(share));
    if (sides_.back()) side += fmt::format(" {}", host);
  }
  const std::uint64_t pairs = random_();
  const double kind = random_.uniform();
  clean_cut_since_ = kind < 0.7 ? simulation_.now() : kNever;
  const std::string_view name = kind < 0.7 ? "partitions" : (kind < 0.85 ? "one-way cuts" : "cuts of pairs");
  ++arena_.trial.counts[name];
  arena_.say(fmt::format("{}{}", name, kind < 0.85 ? side : ""));
  simulation_.network.is_cut = [=, this](Host a, Host b) {
    if (kind < 0.85) return sides_[a] != sides_[b] && (kind < 0.7 || sides_[a]);
    return a != b && Random(pairs + (a * b) + a + b).chance(0.2);
  };
}

void Saboteur::heal() {
  arena_.say("heal");
  simulation_.network.is_cut = nullptr;
  const Duration to_notice = kBeatsToNoticeCut * simulation_.config(0).profile.heartbeat;
  if (std::exchange(clean_cut_since_, kNever) > simulation_.now() - to_notice) return;
  for (const Host host : simulation_.hosts_up()) {
    const Node& node = simulation_.node(host);
    const auto side = static_cast<std::uint64_t>(std::ranges::count(sides_, sides_[host]));
    if (side * 2 > node.fleet().census.coverage().expected) continue;
    for (const auto& [name, running] : node.watches().running()) {
      if (running.board.status().state == State::kOk)
        arena_.complain(fmt::format("host {} says ok in a minority", host));
    }
  }
}

void Saboteur::relent() {
  if (simulation_.network.is_cut) heal();
  arena_.say("faults stop");
  has_relented_ = true;
  simulation_.network = {.delay = simulation_.network.delay};
  // With the seed up, the live nodes can always find each other.
  start(0);
  for (Host host = 1; host < simulation_.size(); ++host) {
    if (random_.chance(0.6)) start(host);
  }
}

}  // namespace hearsay::sim
