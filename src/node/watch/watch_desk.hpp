#pragma once

#include <optional>
#include <string>
#include <vector>

#include "node/insist.hpp"
#include "node/outcome.hpp"
#include "node/watch/watch_set.hpp"

namespace hearsay {

struct WatchSummary {
  std::string name;
  WatchSpec spec;
  Status status;
};

struct GroupReport {
  std::string group;
  Status status;
  Judgement judgement;
  wire::Reading reading;
};

struct WatchReport {
  WatchSummary summary;
  Rule rule;
  std::vector<Model> models;
  GroupReport overall;              ///< With `by`, all groups pooled.
  std::vector<GroupReport> groups;  ///< Only with `by`.
  std::uint64_t skipped = 0;
  std::string skip_reason;
  Coverage coverage;
};

struct Edited {
  enum class Change : std::uint8_t { kAdded, kReplaced, kUnchanged, kRemoved };

  Change change{};
  Coverage coverage;  ///< `reporting` counts the nodes that hold the edit.
};

/// What users ask about watches. Each call throws InputError or Failure, having changed nothing, if it cannot
/// begin.
class WatchDesk : Pinned {
 public:
  WatchDesk(Fleet& fleet, WatchSet& watches, Insistent& insistent)
      : fleet_(fleet), watches_(watches), insistent_(insistent) {}

  /// Adding the same definition again changes nothing, and keeps the watch's rows and models.
  void add(const std::string& name, const WatchSpec& spec, const std::optional<LinearModel>& model,
           Done<Edited> done);
  void remove(const std::string& name, Done<Edited> done);
  void show(const std::string& name, Done<WatchReport> done);
  void refit(const std::string& name, Done<WatchReport> done);
  [[nodiscard]] std::vector<WatchSummary> list() const;

 private:
  [[nodiscard]] const RunningWatch* find(const std::string& name) const;
  [[nodiscard]] const RunningWatch& require(const std::string& name) const;
  [[nodiscard]] std::uint64_t tag_of(const std::string& name) const;
  void write(const std::string& name, std::string value);
  void await_spread(const std::string& name, Edited::Change change, Done<Edited> done);
  void show_when_settled(const std::string& name, Time deadline, const Done<WatchReport>& done);

  Fleet& fleet_;
  WatchSet& watches_;
  Insistent& insistent_;
};

}  // namespace hearsay
