#include "node/watch/board.hpp"

#include <fmt/core.h>

#include "wire/codec.hpp"

namespace hearsay {
namespace {

// A stamp's minor part is a version and a rank. If two roots write the same version, firing wins.
constexpr std::uint64_t kRanks = 3;

}  // namespace

Board::Board(Fleet& fleet, Watch& watch) : fleet_(fleet), watch_(watch) {
  for (const wire::Entry* entry : fleet.registry.with_prefix(Registry::dependent_key(watch.key(), "")))
    load(*entry);
}

void Board::load(const wire::Entry& entry) {
  auto announcement = wire::decode<Announcement>(entry.value);
  const std::string_view name = Registry::split(entry.key).second.value_or("");
  if (!announcement || name == Registry::kFloor || entry.stamp.generation() != watch_.stamp().generation())
    return;
  auto& [group, line] = *lines_.try_emplace(std::string(name)).first;
  // The fleet moved on without knowing of an alert that we show. It is for the root to end that, not an
  // overwrite.
  const bool resolves = announcement->state == State::kOk &&
                        (announcement->resolves_minority || !line.announcement.minority_fires);
  if (line.shown == State::kFiring && announcement->state != State::kFiring &&
      !announcement->minority_fires && !resolves) {
    keep_firing(group, *announcement);
    return;
  }
  line.announcement = std::move(*announcement);
  show(group, line);
}

void Board::keep_firing(const std::string& group, Announcement announcement) {
  announcement.minority_fires = true;
  announcement.witnesses = announced(group).witnesses;
  announce(group, announcement, false);
}

std::uint64_t Board::version_of(const std::string& group) const {
  return std::max(fleet_.registry.stamp_of(Registry::dependent_key(watch_.key(), group)).minor,
                  watch_.floor()) /
         kRanks;
}

void Board::announce(const std::string& group, Announcement announcement, bool by_majority) {
  const Announcement before = announced(group);
  // A group that was forgotten must not use the number of an earlier incident again.
  const auto earlier = has(group) ? before.incident : static_cast<std::uint32_t>(version_of(group));
  announcement.incident =
      std::max(announcement.incident, earlier + (announcement.fires() && !before.fires() ? 1 : 0));
  // A majority moves to the next version and a minority does not, so the majority's word stands when they
  // meet.
  announcement.serial = version_of(group) + (by_majority ? 1 : 0);
  write(group, announcement, announcement.serial);
}

void Board::write(const std::string& group, const Announcement& announcement, std::uint64_t version) {
  wire::Entry entry{.key = Registry::dependent_key(watch_.key(), group),
                    .stamp = watch_.stamp(),
                    .value = wire::encode(announcement)};
  const std::uint64_t rank = announcement.state == State::kFiring ? 2 : (announcement.minority_fires ? 1 : 0);
  entry.stamp.minor = (version * kRanks) + rank;
  entry.stamp.writer = fleet_.env.self();
  fleet_.registry.write(entry, wire::Purpose::kAlert);
}

void Board::forget(const std::set<std::string>& groups) {
  std::uint64_t version = watch_.floor() / kRanks;
  for (const std::string& group : this->groups()) {
    if (groups.contains(group) && announced(group).fires())
      announce(group, {.reason = "its rows have stopped", .resolves_minority = true}, true);
    version = std::max(version, version_of(group));
  }
  ++version;
  for (const std::string& group : this->groups()) {
    if (!groups.contains(group)) write(group, announced(group), version);
  }
  const wire::Stamp floor{
      .major = watch_.stamp().major, .author = watch_.stamp().author, .minor = version * kRanks};
  fleet_.registry.write({.key = Registry::dependent_key(watch_.key(), Registry::kFloor), .stamp = floor},
                        wire::Purpose::kAlert);
}

void Board::load_floor() {
  for (const std::string& group : groups()) {
    if (fleet_.registry.find(Registry::dependent_key(watch_.key(), group)) != nullptr) continue;
    if (lines_.at(group).shown == State::kFiring) {
      keep_firing(group, {.state = State::kUnknown});
    } else {
      lines_.erase(group);
      notify(group, {.state = "forgotten", .detail = "its rows have stopped"});
    }
  }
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
  notify(group, {.state = std::string(to_string(now.state)),
                 .value = now.state == State::kUnknown ? std::nullopt : line.announcement.value,
                 .detail = now.reason});
}

void Board::notify(const std::string& group, Event event) {
  event.kind = Event::Kind::kState;
  event.subject = watch_.name();
  if (!watch_.spec().by.empty()) event.group = group;
  fleet_.env.notify(event);
}

}  // namespace hearsay
