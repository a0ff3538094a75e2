#include "node/watch/board.hpp"

#include <fmt/core.h>

#include "wire/codec.hpp"

namespace hearsay {

Board::Board(Fleet& fleet, Watch& watch) : fleet_(fleet), watch_(watch) {
  for (const wire::Entry* entry : fleet.registry.with_prefix(Registry::dependent_key(watch.key(), "")))
    load(*entry);
}

void Board::load(const wire::Entry& entry) {
  auto announcement = wire::decode<Announcement>(entry.value);
  if (!announcement || entry.stamp.generation() != watch_.stamp().generation()) return;
  auto& [group, line] =
      *lines_.try_emplace(std::string(Registry::split(entry.key).second.value_or(""))).first;
  // The fleet moved on without knowing of an alert that we show. It is for the root to end that, not an
  // overwrite.
  const bool resolves = announcement->state == State::kOk &&
                        (announcement->resolves_minority || !line.announcement.minority_fires);
  if (line.shown == State::kFiring && announcement->state != State::kFiring &&
      !announcement->minority_fires && !resolves) {
    announcement->minority_fires = true;
    announcement->witnesses = line.announcement.witnesses;
    announce(group, *announcement, false);
    return;
  }
  line.announcement = std::move(*announcement);
  show(group, line);
}

void Board::announce(const std::string& group, Announcement announcement, bool by_majority) {
  const Announcement before = announced(group);
  announcement.incident =
      std::max(announcement.incident, before.incident + (announcement.fires() && !before.fires() ? 1 : 0));
  wire::Entry entry{.key = Registry::dependent_key(watch_.key(), group), .stamp = watch_.stamp()};
  // A majority moves to the next version and a minority does not, so the majority's word stands when they
  // meet. If two roots write the same version, firing wins.
  constexpr std::uint64_t kRanks = 3;
  const std::uint64_t version = (fleet_.registry.stamp_of(entry.key).minor / kRanks) + (by_majority ? 1 : 0);
  const std::uint64_t rank = announcement.state == State::kFiring ? 2 : (announcement.minority_fires ? 1 : 0);
  entry.stamp.minor = (version * kRanks) + rank;
  entry.stamp.writer = fleet_.env.self();
  entry.value = wire::encode(announcement);
  fleet_.registry.write(entry, wire::Purpose::kAlert);
}

Announcement Board::announced(const std::string& group) const {
  const auto found = lines_.find(group);
  return found == lines_.end() ? Line().announcement : found->second.announcement;
}

Status Board::status_of(const Line& line) const {
  const Announcement& announcement = line.announcement;
  const Coverage coverage = fleet_.census.coverage();
  const bool cut_off = coverage.nodes > 0 && !coverage.is_majority();
  const bool still_fires =
      line.shown == State::kFiring &&
      (announcement.minority_fires || !coverage.is_majority() || !fleet_.overlay.seeds.joined());
  if (announcement.state == State::kFiring || (announcement.minority_fires && cut_off) || still_fires) {
    return {State::kFiring, announcement.reason};
  }
  if (!fleet_.overlay.seeds.joined() || coverage.nodes == 0)
    return {State::kUnknown, "this agent has not joined the fleet yet"};
  if (cut_off) {
    return {State::kUnknown, fmt::format("only {} of {} nodes in reach", coverage.nodes, coverage.expected)};
  }
  if (announcement.state != State::kUnknown || !announcement.reason.empty())
    return {announcement.state, announcement.reason};
  return {State::kUnknown, watch_.lacks_model() ? "no model yet" : "too few rows so far"};
}

Status Board::status(const std::string& group) const {
  const auto found = lines_.find(group);
  return status_of(found == lines_.end() ? Line() : found->second);
}

Status Board::status() const {
  std::optional<Status> worst;
  for (const auto& [group, line] : lines_) {
    if (Status own = status_of(line); !worst || own.state > worst->state) worst = std::move(own);
  }
  return worst.value_or(status_of({}));
}

std::vector<std::string> Board::groups() const {
  std::vector<std::string> names;
  names.reserve(lines_.size());
  for (const auto& [group, line] : lines_) names.push_back(group);
  return names;
}

void Board::refresh() {
  for (auto& [group, line] : lines_) show(group, line);
}

void Board::show(const std::string& group, Line& line) {
  const Status now = status_of(line);
  if (std::exchange(line.shown, now.state) == now.state) return;
  fleet_.env.notify({.kind = Event::Kind::kState,
                     .subject = watch_.name(),
                     .group = watch_.spec().by.empty() ? std::nullopt : std::optional(group),
                     .state = std::string(to_string(now.state)),
                     .value = now.state == State::kUnknown ? std::nullopt : line.announcement.value,
                     .detail = now.reason});
}

}  // namespace hearsay
