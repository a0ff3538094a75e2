#include "protocols/registry.hpp"

#include <algorithm>
#include <set>

#include "wire/codec.hpp"

namespace hearsay {
namespace {

// No name has a control character.
constexpr char kSeparator = '\n';

}  // namespace

Registry::Registry(Overlay& overlay, const std::vector<wire::Entry>& saved)
    : overlay_(overlay), repair_timer_(overlay.env, [this] { compare_with_parent(); }) {
  for (const wire::Entry& entry : saved) keep(entry);
  overlay.tree.parent_changed.listen([this] {
    ++attachment_;
    compare_with_parent();
  });
}

std::string Registry::dependent_key(std::string_view owner, std::string_view name) {
  return std::string(owner).append(1, kSeparator).append(name);
}

std::pair<std::string_view, std::optional<std::string_view>> Registry::split(std::string_view key) {
  const std::size_t cut = key.find(kSeparator);
  if (cut == std::string_view::npos) return {key, std::nullopt};
  return {key.substr(0, cut), key.substr(cut + 1)};
}

const wire::Entry* Registry::find(std::string_view key) const {
  const auto found = held_.find(key);
  return found == held_.end() ? nullptr : &found->second.entry;
}

wire::Stamp Registry::stamp_of(std::string_view key) const {
  const wire::Entry* entry = find(key);
  return entry == nullptr ? wire::Stamp{} : entry->stamp;
}

std::vector<const wire::Entry*> Registry::with_prefix(std::string_view prefix) const {
  std::vector<const wire::Entry*> entries;
  for (auto it = held_.lower_bound(prefix); it != held_.end() && it->first.starts_with(prefix); ++it) {
    entries.push_back(&it->second.entry);
  }
  return entries;
}

bool Registry::is_void(const wire::Stamp& dependent, std::string_view owner) const {
  return dependent.generation() < stamp_of(owner).generation() ||
         dependent < stamp_of(dependent_key(owner, kFloor));
}

bool Registry::keep(const wire::Entry& entry) {
  const wire::Entry* old = find(entry.key);
  // A node restored from a backup can reuse a stamp, so the value breaks ties.
  if (old != nullptr && std::tie(entry.stamp, entry.value) <= std::tie(old->stamp, old->value)) return false;
  const auto [owner, name] = split(entry.key);
  if (name && is_void(entry.stamp, owner)) return false;

  held_[entry.key] = {.entry = entry, .hash = hash_of(wire::encode(entry))};
  if (name && name != kFloor) return true;
  for (const wire::Entry* dependent : with_prefix(dependent_key(owner, ""))) {
    if (is_void(dependent->stamp, owner)) held_.erase(held_.find(dependent->key));
  }
  return true;
}

void Registry::write(const wire::Entry& entry, wire::Purpose purpose) {
  accept({.entries = {entry}, .purpose = purpose}, overlay_.env.self());
}

void Registry::on(const wire::Contact& from, const wire::Entries& entries) { accept(entries, from.id); }

void Registry::accept(const wire::Entries& entries, NodeId from) {
  for (const wire::Entry& entry : entries.entries) {
    if (!keep(entry)) continue;
    // Passed on first, so that no neighbour hears of a rule's sums before the rule.
    for (const NodeId edge : overlay_.tree.edges()) {
      if (edge != from)
        overlay_.peers.send(edge, wire::Entries{.entries = {entry}, .purpose = entries.purpose});
    }
    changed(entry);
  }
}

Hash Registry::digest() const {
  std::uint64_t sum = 0;
  for (const auto& [key, held] : held_) sum += bits(held.hash);
  return Hash{sum};
}

void Registry::compare_with_parent() {
  if (overlay_.tree.is_root()) return;
  overlay_.peers.send(overlay_.tree.parent(), wire::Sync{wire::Sync::Step::kDigest, attachment_, {digest()}});
  repair_timer_.after(overlay_.env.random().jitter(overlay_.env.profile().repair));
}

// Sends the entries that have these hashes or, without `those`, all the others.
void Registry::send(NodeId peer, std::vector<Hash> hashes, bool those) {
  std::ranges::sort(hashes);
  for (const auto& [key, held] : held_) {
    if (std::ranges::binary_search(hashes, held.hash) != those) continue;
    overlay_.peers.send(peer, wire::Entries{.entries = {held.entry}, .purpose = wire::Purpose::kRules});
  }
}

void Registry::on(const wire::Contact& from, const wire::Sync& sync) {
  using Step = wire::Sync::Step;
  Tree& tree = overlay_.tree;
  if (from.id == tree.parent() ? sync.attachment != attachment_ : !tree.children().contains(from.id)) return;

  if (sync.step == Step::kDigest && sync.hashes != std::vector{digest()}) {
    wire::Sync inventory{Step::kInventory, sync.attachment};
    for (const auto& [key, held] : held_) inventory.hashes.push_back(held.hash);
    overlay_.peers.send(from.id, inventory);
  } else if (sync.step == Step::kInventory) {
    send(from.id, sync.hashes, false);
    std::set<Hash> wanted(sync.hashes.begin(), sync.hashes.end());
    for (const auto& [key, held] : held_) wanted.erase(held.hash);
    overlay_.peers.send(from.id, wire::Sync{Step::kWanted, sync.attachment, {wanted.begin(), wanted.end()}});
  } else {
    if (sync.step == Step::kWanted) send(from.id, sync.hashes, true);
    if (sync.step != Step::kDone && !tree.is_open(from.id)) {
      overlay_.peers.send(from.id, wire::Sync{Step::kDone, sync.attachment});
    }
    tree.open(from.id);
  }
}

}  // namespace hearsay
