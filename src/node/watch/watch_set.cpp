#include "node/watch/watch_set.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "hearsay/error.hpp"
#include "wire/codec.hpp"

namespace hearsay {
namespace {

Event fitted_event(const std::string& name, const Model& model) {
  return {.kind = Event::Kind::kModel,
          .subject = name,
          .state = "fitted",
          .value = model.r2,
          .detail = fmt::format("version {}, {}, on {}", model.version, to_string(model.origin),
                                count_of(model.rows, "row"))};
}

}  // namespace

WatchSet::WatchSet(Fleet& fleet) : fleet_(fleet) {
  for (const wire::Entry* entry : fleet.registry.with_prefix(kWatchPrefix)) load(*entry, false);
  fleet.registry.changed.listen([this](const wire::Entry& entry) {
    if (!entry.key.starts_with(kWatchPrefix)) return;
    load(entry, true);
    if (!Registry::split(entry.key).second) redefined();
  });
  Tree& tree = fleet.overlay.tree;
  tree.opened.listen([this](NodeId peer) { reset_edge(peer); });
  tree.closed.listen([this](NodeId peer) { reset_edge(peer); });
  tree.parent_changed.listen([this] { reset_edge({}); });
  fleet.overlay.seeds.on_joined.listen([this] {
    for (auto& [name, running] : running_) running.board.refresh();
  });
  fleet.census.changed.listen([this] {
    for (auto& [name, running] : running_) {
      running.board.refresh();
      running.announcer.on_census_change();
      running.review();
    }
  });
}

void WatchSet::reset_edge(NodeId peer) {
  for (auto& [name, running] : running_) running.watch.reset_edge(peer);
}

void WatchSet::load(const wire::Entry& entry, bool is_news) {
  const auto [owner, group] = Registry::split(entry.key);
  const std::string name(owner.substr(kWatchPrefix.size()));
  const auto old = running_.find(name);
  const bool existed = old != running_.end();
  if (group) {
    if (!existed) return;
    group == Registry::kFloor ? load_floor(old->second) : old->second.board.load(entry);
    old->second.review();
    return;
  }

  const bool is_new_rule = !existed || old->second.watch.stamp().generation() != entry.stamp.generation();
  if (existed) {
    by_tag_.erase(old->second.watch.tag());
    std::erase_if(by_stream_, [&](const auto& reader) { return reader.second.watch == &old->second.watch; });
  }
  if (existed && is_new_rule) running_.erase(old);
  unreadable_.erase(name);
  if (entry.value.empty()) {
    if (existed) fleet_.env.notify({.kind = Event::Kind::kRule, .subject = name, .state = "removed"});
    return;
  }
  const char* change = existed ? "replaced" : "added";
  define(name, entry, is_news ? change : nullptr);
}

void WatchSet::load_floor(RunningWatch& running) {
  Watch& watch = running.watch;
  if (watch.floor() == 0) return;
  by_tag_.erase(watch.tag());
  watch.update(*fleet_.registry.find(watch.key()), watch.record());
  by_tag_[watch.tag()] = &watch;
  running.board.load_floor();
}

void WatchSet::define(const std::string& name, const wire::Entry& entry, const char* change) {
  try {
    auto record = wire::decode<WatchRecord>(entry.value);
    if (!record) throw InputError("its definition is in an unknown form");
    Rule rule = record->spec.compile();
    for (const Model& model : record->models) {
      if (!rule.formula || !model.suits(*rule.formula)) throw InputError("its model does not suit its rule");
    }
    auto found = running_.find(name);
    if (found != running_.end() && found->second.watch.spec() == record->spec) {
      found->second.watch.update(entry, std::move(*record));
      if (const Model* model = found->second.watch.model()) fleet_.env.notify(fitted_event(name, *model));
    } else {
      // Before the new watch shows any state that the fleet has announced for it.
      if (change != nullptr) {
        fleet_.env.notify(
            {.kind = Event::Kind::kRule, .subject = name, .state = change, .detail = record->spec.rule});
      }
      running_.erase(name);
      found = running_.try_emplace(name, fleet_, entry, std::move(*record), std::move(rule)).first;
    }
    Watch& watch = found->second.watch;
    by_tag_[watch.tag()] = &watch;
    for (std::size_t source = 0; source < watch.rule().sources.size(); ++source) {
      by_stream_.emplace(watch.rule().sources[source].stream, Reader{&watch, source});
    }
  } catch (const InputError& error) {
    running_.erase(name);
    unreadable_[name] = fmt::format("this agent cannot run it, and may need upgrading: {}", error.what());
    fleet_.env.notify(
        {.kind = Event::Kind::kProblem, .subject = name, .state = "unreadable", .detail = unreadable_[name]});
  }
}

Watch* WatchSet::tagged(std::uint64_t tag) const {
  const auto found = by_tag_.find(tag);
  return found == by_tag_.end() ? nullptr : found->second;
}

void WatchSet::on(const wire::Contact& from, const wire::WatchNews& news) {
  Watch* watch = tagged(news.tag);
  if (watch != nullptr && fleet_.overlay.tree.is_open(from.id)) watch->receive(from.id, news);
}

wire::WatchQuery::Answer WatchSet::answer(const wire::WatchQuery& query) const {
  const Watch* watch = tagged(query.tag);
  return watch == nullptr ? wire::WatchQuery::Answer() : watch->answer(query);
}

wire::FitQuery::Answer WatchSet::answer(const wire::FitQuery& query) const {
  Watch* watch = tagged(query.tag);
  if (watch == nullptr || !watch->rule().formula) return {};
  return {.nodes = 1, .regression = watch->feed().regression()};
}

std::vector<RowFate> WatchSet::feed(std::string_view stream, const Rows& rows) {
  const auto whole = [&](const auto& column) { return column.second.size() == rows.size; };
  if (!std::ranges::all_of(rows.numbers, whole) || !std::ranges::all_of(rows.labels, whole) ||
      (!rows.weights.empty() && rows.weights.size() != rows.size)) {
    throw InputError("every column of a batch must have one entry for each row");
  }
  std::vector<RowFate> fates(rows.size);
  for (auto [reader, end] = by_stream_.equal_range(stream); reader != end; ++reader) {
    reader->second.watch->feed().ingest(reader->second.source, rows, fates);
  }
  return fates;
}

std::vector<StreamReader> WatchSet::readers_of(std::string_view stream) const {
  std::vector<StreamReader> readers;
  for (auto [entry, end] = by_stream_.equal_range(stream); entry != end; ++entry) {
    const Watch& watch = *entry->second.watch;
    const Source& source = watch.rule().sources[entry->second.source];
    readers.push_back({watch.name(), source.columns, watch.spec().labels_of(source)});
  }
  return readers;
}

}  // namespace hearsay
