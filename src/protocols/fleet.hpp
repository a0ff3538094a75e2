#pragma once

#include "protocols/actuary.hpp"
#include "protocols/gossip.hpp"
#include "protocols/keyring.hpp"
#include "protocols/surveyor.hpp"
#include "protocols/watch/monitor.hpp"

namespace hearsay {

/// What a node's features share: the overlay, and the protocols that span the whole fleet.
struct Fleet : Pinned {
  Fleet(Env& environment, const Overlay::Settings& settings, const std::vector<wire::Entry>& saved,
        const std::optional<wire::Location>& location, const wire::LifeRecord& lives,
        const Answerer& answer_locally, MonitorFactory monitor_factory)
      : env(environment),
        overlay(env, settings),
        registry(overlay, saved),
        keyring(overlay, registry, settings.key),
        collect(overlay, answer_locally),
        census(overlay, registry, collect),
        gossip(overlay, census, answer_locally),
        surveyor(overlay, location),
        actuary(overlay, registry, collect, census, lives),
        other_monitor(std::move(monitor_factory)) {}

  /// Whether this node is the one that announces states and fits models for the nodes in reach.
  [[nodiscard]] bool leads() const {
    return overlay.tree.is_root() && overlay.seeds.joined() && census.coverage().nodes > 0;
  }

  Env& env;
  Overlay overlay;
  Registry registry;
  Keyring keyring;
  Collect collect;
  Census census;
  Gossip gossip;
  Surveyor surveyor;
  Actuary actuary;
  MonitorFactory other_monitor;
};

}  // namespace hearsay
