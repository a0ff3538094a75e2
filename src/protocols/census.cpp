#include "protocols/census.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "wire/codec.hpp"

namespace hearsay {
namespace {

// Its stamp is all there is to it: `minor` is the high-water mark, and `major` the oldest departure kept.
constexpr std::string_view kRoster = "roster";
constexpr std::size_t kDeparturesKept = 1024;
constexpr int kCountsBeforeBadNews = 2;

std::vector<const wire::Entry*> departure_entries(const Registry& registry) {
  return registry.with_prefix(Registry::dependent_key(kRoster, ""));
}

}  // namespace

Census::Census(Overlay& overlay, Registry& registry, Collect& collect)
    : overlay_(overlay),
      env_(overlay.env),
      registry_(registry),
      collect_(collect),
      counted_at_(env_.now()),
      recount_wait_(env_.profile().settle, env_.profile().failed_retry),
      timer_(env_, [this] { count(); }) {
  registry.changed.listen([this](const wire::Entry& entry) {
    if (Registry::split(entry.key).first != kRoster) return;
    load(entry);
    // A departure can make a majority of the same count.
    if (view_is_withheld_ && coverage().is_majority()) tell_children(nodes_);
    changed();
  });
  overlay.tree.resized.listen([this] { count_soon(); });
  overlay.seeds.on_joined.listen([this] { count_soon(); });
  overlay.tree.parent_changed.listen([this] {
    must_count_ = true;
    count_soon();
  });
  // Bad news waits for a count of the tree with the new child in it.
  overlay.tree.opened.listen([this](NodeId peer) {
    if (peer == overlay_.tree.parent()) return;
    if (coverage().is_majority()) {
      overlay_.peers.send(peer, wire::View{nodes_});
    } else {
      view_is_withheld_ = true;
    }
  });
  load({.key = std::string(kRoster)});
  timer_.after(overlay.peers.failed().empty() && overlay.peers.alive().empty() ? 0s : env_.profile().settle);
}

std::uint64_t Census::expected(std::uint64_t counted) const {
  const std::uint64_t mark = registry_.stamp_of(kRoster).minor;
  // A node that has yet to join knows of at least one other.
  return std::max(
      {counted, mark - std::min(mark, departed_), std::uint64_t{overlay_.seeds.joined() ? 1U : 2U}});
}

Coverage Census::coverage() const { return {nodes_, nodes_, expected(nodes_), env_.now() - counted_at_}; }

bool Census::has_departed(NodeId node) const {
  const auto found = departures_.find(node);
  return found != departures_.end() && !found->second.returned;
}

void Census::load(const wire::Entry& entry) {
  const auto name = Registry::split(entry.key).second;
  if (!name) departures_.clear();
  for (const wire::Entry* held : name ? std::vector{&entry} : departure_entries(registry_)) {
    const std::string_view hex = Registry::split(held->key).second.value_or("");
    std::uint64_t id = 0;
    std::from_chars(hex.begin(), hex.end(), id, 16);
    if (const auto departure = wire::decode<Departure>(held->value)) departures_[NodeId{id}] = *departure;
    if (has_departed(NodeId{id})) overlay_.peers.forget_failed(NodeId{id});
  }
  departed_ = 0;
  for (const auto& [id, departure] : departures_) departed_ += departure.times;
  if (name) {
    must_count_ = true;
    count_soon();
  }
  if (has_departed(env_.self()) && !leaving_) {
    Departure own = departures_.at(env_.self());
    own.returned = true;
    write_departure(env_.self(), own);
  }
}

void Census::record_departure(NodeId node, const wire::Member& member) {
  leaving_ = leaving_ || node == env_.self();
  if (has_departed(node)) return;
  const auto earlier = departures_.find(node);
  write_departure(node, {.member = {.name = member.name, .address = member.address},
                         .times = 1 + (earlier == departures_.end() ? 0 : earlier->second.times)});
}

void Census::write_departure(NodeId node, const Departure& departure) {
  std::uint64_t latest = registry_.stamp_of(kRoster).major;
  for (const wire::Entry* entry : departure_entries(registry_)) latest = std::max(latest, entry->stamp.major);
  registry_.write({.key = Registry::dependent_key(kRoster, to_string(node)),
                   .stamp = {.major = latest + 1, .writer = env_.self()},
                   .value = wire::encode(departure)},
                  wire::Purpose::kTree);
}

// An autoscaled fleet would collect departures for ever, so the older half is taken out of the mark and
// dropped.
void Census::fold_old_departures() {
  auto entries = departure_entries(registry_);
  if (entries.size() <= kDeparturesKept) return;
  std::ranges::sort(entries, {}, [](const wire::Entry* entry) { return entry->stamp.major; });
  wire::Stamp stamp{.major = entries[entries.size() / 2]->stamp.major + 1,
                    .minor = registry_.stamp_of(kRoster).minor};
  for (const wire::Entry* entry : entries) {
    if (entry->stamp.major >= stamp.major) break;
    stamp.minor -= std::min<std::uint64_t>(stamp.minor,
                                           wire::decode<Departure>(entry->value).value_or(Departure{}).times);
  }
  registry_.write({.key = std::string(kRoster), .stamp = stamp}, wire::Purpose::kTree);
}

void Census::count_soon() {
  recount_wait_.reset();
  // A count costs every node three messages, so a large fleet, which always has some churn, counts less
  // often.
  const bool may_lack_majority = overlay_.tree.subtree().size * std::uint64_t{2} <= expected(0);
  const Duration gap =
      may_lack_majority ? 0s : scaled(env_.profile().settle, static_cast<double>(nodes_) / 100);
  timer_.no_later_than(std::max(env_.now() + env_.profile().settle, counted_at_ + gap));
}

void Census::count() {
  if (counting_ || !overlay_.tree.is_root() || !overlay_.seeds.joined()) return;
  if (!must_count_ && overlay_.tree.subtree().size == nodes_ && coverage().is_majority()) return;
  counting_ = true;
  must_count_ = false;
  // A node that departs during the count must not be in both terms, so departures are read first.
  const wire::Stamp before{.major = registry_.stamp_of(kRoster).major, .minor = departed_};
  collect_.ask(wire::CountQuery{}, wire::Purpose::kTree, [this, before](const auto& result) {
    counting_ = false;
    // The count goes out before the mark, or a fleet that has just doubled would seem to have lost half.
    if (result.nodes > nodes_ && coverage().is_majority() && overlay_.tree.is_root()) set_view(result.nodes);
    const wire::Stamp mark{.major = before.major, .minor = before.minor + result.answer.holders};
    registry_.write({.key = std::string(kRoster), .stamp = mark}, wire::Purpose::kTree);
    conclude(result);
  });
}

void Census::conclude(const Collected<wire::CountQuery::Answer>& result) {
  if (!overlay_.tree.is_root()) return;
  timer_.within(recount_wait_.next());
  const bool majority = coverage_of(result, 0).is_majority();
  // Orphans take a moment to attach, and the fleet should not go `unknown` for that.
  if ((!result.complete || !majority) && ++doubts_ <= kCountsBeforeBadNews) {
    must_count_ = true;
    return;
  }
  if (majority) doubts_ = 0;
  if (result.nodes != nodes_ || !majority) set_view(result.nodes);
  counted_at_ = env_.now();
  if (majority) fold_old_departures();
}

void Census::on(const wire::Contact& from, const wire::View& view) {
  if (from.id != overlay_.tree.parent()) return;
  doubts_ = 0;
  if (view.nodes != nodes_ || !coverage().is_majority()) set_view(view.nodes);
}

void Census::tell_children(std::uint64_t nodes) {
  view_is_withheld_ = false;
  for (const auto& [id, child] : overlay_.tree.children()) {
    if (child.open) overlay_.peers.send(id, wire::View{nodes});
  }
}

void Census::set_view(std::uint64_t nodes) {
  tell_children(nodes);
  counted_at_ = env_.now();
  if (nodes < nodes_ && nodes < expected(0)) last_loss_ = env_.now();
  if (nodes < nodes_ && (env_.now() >= peak_until_ || nodes_ > peak_)) {
    peak_ = nodes_;
    peak_until_ = env_.now() + env_.profile().repair;
  }
  if (std::exchange(nodes_, nodes) == nodes) return;
  const Coverage now = coverage();
  env_.notify({.kind = Event::Kind::kCoverage,
               .subject = "fleet",
               .state = now.nodes == now.expected ? "full" : "partial",
               .detail = fmt::format("{} of {} in reach", now.nodes, count_of(now.expected, "node"))});
  changed();
}

}  // namespace hearsay
