#pragma once

#include <map>
#include <optional>
#include <string>

#include "node/watch/feed.hpp"
#include "protocols/fleet.hpp"
#include "protocols/watch/gauge.hpp"

namespace hearsay {

/// What a collect says about one group.
struct Judgement {
  Verdict verdict = Verdict::kNone;
  std::string reason;  ///< Why there is no verdict.
  std::optional<double> value;
};

/// One definition of a watch, at this node: its data, its gauges, and its part in collects.
class Watch : Pinned {
 public:
  /// `rule` is the record's, compiled.
  Watch(Fleet& fleet, const wire::Entry& entry, WatchRecord record, Rule rule);

  /// Takes the entry's models, and the floor. Sums under different models never mix, so the gauges start
  /// again, and those of forgotten groups do not.
  void update(const wire::Entry& entry, WatchRecord record);
  /// Makes sure that the group has a gauge, if the cap allows.
  Gauge* gauge(const std::string& group);
  void receive(NodeId from, const wire::WatchNews& news);
  void reset_edge(NodeId peer);

  [[nodiscard]] wire::WatchQuery::Answer answer(const wire::WatchQuery& query) const;
  [[nodiscard]] Judgement judge(const std::string& group, const wire::Reading& reading,
                                bool past_first_window) const;

  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] std::string name() const { return key_.substr(kWatchPrefix.size()); }
  [[nodiscard]] const wire::Stamp& stamp() const { return stamp_; }
  [[nodiscard]] std::uint64_t tag() const { return tag_; }
  /// Announcements whose stamp has a lesser minor part are void.
  [[nodiscard]] std::uint64_t floor() const;
  [[nodiscard]] const WatchRecord& record() const { return record_; }
  [[nodiscard]] const WatchSpec& spec() const { return record_.spec; }
  [[nodiscard]] const Rule& rule() const { return rule_; }
  [[nodiscard]] const Model* model() const {
    return record_.models.empty() ? nullptr : &record_.models.back();
  }
  [[nodiscard]] bool lacks_model() const { return rule_.formula && model() == nullptr; }
  /// At the root: most nodes with rows have had a full window, and there are rows enough for a first fit.
  [[nodiscard]] bool ready_to_fit() const;
  [[nodiscard]] std::map<std::string, Verdict> verdicts() const;
  /// Empty for a group that is not in this node's subtree.
  [[nodiscard]] std::optional<Verdict> verdict(const std::string& group) const;
  Feed& feed() { return feed_; }
  [[nodiscard]] const Feed& feed() const { return feed_; }

  Signal<> changed;

 private:
  void restart();
  [[nodiscard]] std::unique_ptr<Monitor> monitor_for(const Port& port, const Boundary& boundary) const;
  void measure(const std::string& group);
  [[nodiscard]] wire::Reading read(const std::string& group, bool is_witness) const;

  Fleet& fleet_;
  std::string key_;
  wire::Stamp stamp_;
  std::uint64_t tag_ = 0;
  WatchRecord record_;
  Rule rule_;
  Feed feed_;
  std::map<std::string, Gauge> gauges_;
  bool overflowed_ = false;
};

}  // namespace hearsay
