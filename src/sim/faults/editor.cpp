#include "sim/faults/editor.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hearsay::sim {

Editor::Editor(Arena& arena, RandomWatches& watches) : arena_(arena), watches_(watches) {
  arena.wiped.listen([this](Host host) {
    majorities_overlap_ = false;
    for (Edit& edit : edits_) edit.is_on_disk = edit.is_on_disk && edit.host != host;
  });
}

void Editor::edit_watch(Host host, bool adds) {
  Simulation& simulation = arena_.simulation;
  const std::string name = fmt::format("w{}", arena_.random.below(4));
  const auto definition = watches_.define(arena_.options.algorithm);
  if (!simulation.is_up(host)) return;
  const Node& editing = simulation.node(host);
  if (!editing.fleet().overlay.seeds.joined() || (!adds && !editing.watches().running().contains(name)))
    return;
  arena_.say(fmt::format("host {} {} {}: {}", host, adds ? "adds" : "removes", name, definition.spec.rule));

  const std::size_t number = edits_.size();
  edits_.push_back({.host = host, .key = std::string(kWatchPrefix) + name, .made = simulation.now()});
  const auto confirm = [this, host, number](const Outcome<Edited>& outcome) {
    const auto* edited = std::get_if<Edited>(&outcome);
    if (edited == nullptr || edited->coverage.reporting * 2 <= arena_.simulation.size()) return;
    arena_.note("confirmed rules", host);
    edits_[number].confirmed = arena_.simulation.now();
  };
  simulation.call(host, [&](Node& node) {
    adds ? node.desk().add(name, definition.spec, definition.model, confirm)
         : node.desk().remove(name, confirm);
    edits_[number].stamp = node.fleet().registry.stamp_of(edits_[number].key);
  });
}

void Editor::refit(Host host) {
  arena_.simulation.call(host, [&](Node& node) {
    for (const auto& [name, running] : node.watches().running()) {
      if (!running.watch.rule().formula) continue;
      node.desk().refit(name, [this, host](const Outcome<WatchReport>& outcome) {
        if (std::holds_alternative<WatchReport>(outcome)) arena_.note("refits", host);
      });
    }
  });
}

void Editor::administer(Host host) {
  arena_.simulation.call(host,
                         [&](Node& node) { arena_.key_file ? change_keys(node, host) : retire(node, host); });
}

void Editor::change_keys(Node& node, Host host) {
  const Keyring::Ring ring = node.fleet().keyring.ring();
  const wire::Key chosen = ring.keys[arena_.random.below(ring.keys.size())];
  const auto report = [this, host](std::string_view what,
                                   std::optional<wire::Key> for_key_files = std::nullopt) {
    return [=, this](const Outcome<KeyReport>& outcome) {
      const auto* keys = std::get_if<KeyReport>(&outcome);
      if (keys == nullptr) return;
      arena_.note(what, host);
      if (for_key_files && keys->coverage.reporting >= arena_.simulation.size())
        arena_.key_file = for_key_files;
    };
  };
  if (chosen.bytes == ring.keys.front().bytes) {
    wire::Key fresh;
    for (unsigned char& byte : fresh.bytes) byte = static_cast<unsigned char>(arena_.random());
    if (ring.keys.size() < 3 && std::ranges::count(ring.keys, fresh.wire_id(), &wire::Key::wire_id) == 0)
      node.keys().install(fresh, report("keys installed"));
  } else if (chosen.bytes == arena_.key_file->bytes || arena_.random.chance(0.6) ||
             node.fleet().census.coverage().expected < arena_.simulation.size()) {
    // As the manual says, a key goes only when no key file has it, and no machine has yet to join.
    node.keys().use(chosen.fingerprint(), report("keys used", chosen));
  } else {
    node.keys().remove(chosen.fingerprint(), false, report("keys removed"));
  }
}

void Editor::retire(Node& node, Host host) {
  const Host other = arena_.random.below(arena_.simulation.size());
  node.members().retire(arena_.simulation.config(other).name,
                        [this, host](const Outcome<wire::Member>& outcome) {
                          if (std::holds_alternative<wire::Member>(outcome)) arena_.note("retirements", host);
                        });
  majorities_overlap_ = false;
}

Complaint Editor::check() const {
  const Registry& registry = arena_.simulation.node(0).fleet().registry;
  for (const Edit& edit : edits_) {
    const wire::Stamp held = registry.stamp_of(edit.key);
    const bool is_confirmed = edit.confirmed != kNever && majorities_overlap_;
    const bool has_live_holder =
        (edit.is_on_disk && arena_.simulation.is_up(edit.host)) ||
        (is_confirmed && arena_.simulation.hosts_up().size() * 2 > arena_.simulation.size());
    if (has_live_holder && held < edit.stamp) return "an edit of " + edit.key + " was lost";
    const auto wins_though_older = [&](const Edit& other) {
      return other.key == edit.key && other.confirmed < edit.made &&
             other.stamp.generation() == held.generation() && held.generation() != edit.stamp.generation();
    };
    if (is_confirmed && has_live_holder && std::ranges::any_of(edits_, wins_though_older))
      return "an edit of " + edit.key + " gave way to an earlier one";
  }
  return std::nullopt;
}

}  // namespace hearsay::sim
