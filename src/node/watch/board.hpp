#pragma once

#include <map>
#include <set>
#include <string>

#include "node/watch/watch.hpp"

namespace hearsay {

struct Status {
  State state = State::kUnknown;
  std::string reason;
};

/// The states of one watch's groups as this node shows them: what was announced, unless too little of the
/// fleet is in reach to say anything but `firing`.
class Board : Pinned {
 public:
  Board(Fleet& fleet, Watch& watch);

  /// Takes an announcement from the registry.
  void load(const wire::Entry& entry);
  /// Sends one to the fleet.
  void announce(const std::string& group, Announcement announcement, bool by_majority);
  /// Has the fleet drop these groups, by announcing the others again and raising the floor to them.
  void forget(const std::set<std::string>& groups);
  /// Drops the lines that the registry has.
  void load_floor();
  void refresh();

  [[nodiscard]] Announcement announced(const std::string& group) const;
  [[nodiscard]] Status status(const std::string& group) const;
  /// That of the most alarming group.
  [[nodiscard]] Status status() const;
  [[nodiscard]] std::vector<std::string> groups() const;
  [[nodiscard]] bool has(const std::string& group) const { return lines_.contains(group); }

 private:
  struct Line {
    Announcement announcement{.state = State::kUnknown};
    State shown = State::kUnknown;
  };

  [[nodiscard]] Status status_of(const Line& line) const;
  void write(const std::string& group, const Announcement& announcement, std::uint64_t version);
  [[nodiscard]] std::uint64_t version_of(const std::string& group) const;
  void keep_firing(const std::string& group, Announcement announcement);
  void notify(const std::string& group, Event event);
  void show(const std::string& group, Line& line);

  Fleet& fleet_;
  Watch& watch_;
  std::map<std::string, Line> lines_;
};

}  // namespace hearsay
