#include "node/watch/watch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/limits.hpp"
#include "protocols/watch/dremo.hpp"
#include "protocols/watch/lend.hpp"
#include "wire/codec.hpp"

namespace hearsay {
namespace {

constexpr std::uint32_t kRowsPerCoefficient = 10;
// Five bytes as a varint. Two of a thousand watches share a tag once in 70,000 fleets.
constexpr unsigned kTagBits = 35;

}  // namespace

Watch::Watch(Fleet& fleet, const wire::Entry& entry, WatchRecord record, Rule rule)
    : fleet_(fleet),
      key_(entry.key),
      record_{.spec = record.spec},
      rule_(std::move(rule)),
      feed_(fleet.env, fleet.overlay.peers.self(), record_.spec, rule_,
            [this](const std::string& group) { measure(group); }) {
  feed_.on_first_window = [this] {
    for (const auto& [group, gauge] : gauges_) measure(group);
  };
  update(entry, std::move(record));
}

void Watch::update(const wire::Entry& entry, WatchRecord record) {
  stamp_ = entry.stamp;
  tag_ = bits(hash_of(wire::encode(entry), Hash{floor()})) >> (64 - kTagBits);
  record_.models = std::move(record.models);
  if (model() != nullptr) feed_.set_model(model()->linear);
  restart();
}

std::uint64_t Watch::floor() const {
  const wire::Stamp stamp = fleet_.registry.stamp_of(Registry::dependent_key(key_, Registry::kFloor));
  return stamp.generation() == stamp_.generation() ? stamp.minor : 0;
}

void Watch::restart() {
  gauges_.clear();
  overflowed_ = false;
  if (spec().by.empty() || lacks_model()) measure("");
  for (const std::string& group : feed_.groups()) measure(group);
  changed();
}

Gauge* Watch::gauge(const std::string& group) {
  if (const auto found = gauges_.find(group); found != gauges_.end()) return &found->second;
  if (lacks_model() && !group.empty()) return nullptr;
  if (gauges_.size() >= limits::kGroups && group != kOverflowGroup) {
    if (!std::exchange(overflowed_, true)) measure(std::string(kOverflowGroup));
    return nullptr;
  }
  // Until there is a model, one gauge weighs the nodes that have a full window against those that have part.
  const Boundary boundary = lacks_model() ? Boundary{.fires_above = true} : rule_.statistic->boundary();
  std::uint32_t rows_needed = group == kOverflowGroup ? 1 : rule_.statistic->evidence_needed();
  if (lacks_model())
    rows_needed = kRowsPerCoefficient * static_cast<std::uint32_t>(rule_.formula->coefficients());

  Port port{.overlay = fleet_.overlay, .tag = tag_, .group = group, .on_change = [this] { changed(); }};
  const auto make_monitor = [&](const Port& own) { return monitor_for(own, boundary); };
  Gauge& made = gauges_.try_emplace(group, std::move(port), rows_needed, make_monitor).first->second;
  measure(group);
  return &made;
}

std::unique_ptr<Monitor> Watch::monitor_for(const Port& port, const Boundary& boundary) const {
  if (fleet_.other_monitor) return fleet_.other_monitor(port, boundary);
  if (spec().algorithm == Algorithm::kLend || lacks_model()) return std::make_unique<Lend>(port, boundary);
  const Tangents& wanted = spec().tangents;
  const Moments target =
      model() != nullptr && model()->rows > 0 ? model()->target : Moments{.weight = 1, .squares = 1};
  const auto place = wanted.by_lemma ? lemma_tangents : even_tangents;
  return std::make_unique<Dremo>(port, boundary,
                                 place(wanted.count, wanted.centre.value_or(target.mean),
                                       wanted.spread.value_or(std::sqrt(target.squares / target.weight))));
}

void Watch::measure(const std::string& group) {
  Gauge* own = gauge(lacks_model() ? "" : group);
  if (own == nullptr) return;
  if (lacks_model()) {
    const std::uint64_t rows = feed_.rows();
    const double vote = feed_.has_full_window() ? 1 : -1;
    own->set_own({.excess = rows > 0 ? vote : 0}, rows);
  } else if (const Tally tally = feed_.tally(group); group == kOverflowGroup) {
    own->set_own({}, tally.rows + (overflowed_ ? 1 : 0));
  } else {
    own->set_own(rule_.statistic->sums(tally), rule_.statistic->evidence(tally, feed_.past_first_window()));
  }
}

void Watch::receive(NodeId from, const wire::WatchNews& news) {
  if (Gauge* target = gauge(news.group)) target->receive(from, news.body);
}

void Watch::reset_edge(NodeId peer) {
  for (auto& [group, gauge] : gauges_) gauge.reset_edge(peer);
  changed();
}

bool Watch::ready_to_fit() const { return lacks_model() && gauges_.at("").verdict() == Verdict::kBreach; }

std::map<std::string, Verdict> Watch::verdicts() const {
  std::map<std::string, Verdict> all;
  if (lacks_model()) return all;
  for (const auto& [group, gauge] : gauges_) all.emplace(group, gauge.verdict());
  return all;
}

std::optional<Verdict> Watch::verdict(const std::string& group) const {
  const auto found = gauges_.find(group);
  return found == gauges_.end() || lacks_model() ? std::nullopt : std::optional(found->second.verdict());
}

wire::Reading Watch::read(const std::string& group, bool is_witness) const {
  const Statistic& statistic = *rule_.statistic;
  wire::Reading reading{.tally = feed_.tally(group), .histogram = feed_.histogram(group)};
  if (reading.tally.rows > 0) reading.reporting = 1;
  if (lacks_model() || statistic.evidence(reading.tally, feed_.past_first_window()) == 0) return reading;

  const Peer& self = fleet_.overlay.peers.self();
  if (is_witness) reading.witnesses.push_back(self.contact.id);
  const Boundary boundary = statistic.boundary();
  const double toward_firing = boundary.fires_above ? 1 : -1;
  wire::NodeValue own{
      .id = self.contact.id, .name = self.name, .value = statistic.value(reading.tally, reading.histogram)};
  // One node's share of a sum says nothing against the fleet's threshold, so any node with rows may be to
  // blame.
  own.breaching = boundary.constant == 0 ? statistic.breached(reading.tally) : reading.tally.rows > 0;
  // A stuck meter has no r2 of its own, and is the worst node of all.
  own.badness =
      own.value ? toward_firing * *own.value : (own.breaching ? 1 : -1) * std::numeric_limits<double>::max();
  reading.worst.push_back(std::move(own));
  return reading;
}

wire::WatchQuery::Answer Watch::answer(const wire::WatchQuery& query) const {
  wire::WatchQuery::Answer answer{.nodes = 1,
                                  .reporting = feed_.rows() > 0 ? 1U : 0U,
                                  .past_first_window = feed_.past_first_window(),
                                  .skipped = feed_.skipped(),
                                  .skip_reason = feed_.skip_reason()};
  std::vector<std::string> groups = query.groups.empty() ? feed_.groups() : query.groups;
  if (spec().by.empty()) groups = {""};
  const bool is_witness = std::ranges::count(query.witnesses, fleet_.env.self()) > 0;
  for (const std::string& group : groups) {
    wire::Reading reading = read(group, is_witness);
    if (reading.reporting > 0 || !reading.worst.empty()) answer.groups.emplace(group, std::move(reading));
  }
  if (overflowed_) answer.groups[std::string(kOverflowGroup)].reporting = 1;
  return answer;
}

Judgement Watch::judge(const std::string& group, const wire::Reading& reading, bool past_first_window) const {
  const Statistic& statistic = *rule_.statistic;
  if (group == kOverflowGroup) {
    if (reading.reporting == 0) return {.verdict = Verdict::kClear};
    return {.reason = fmt::format("there are more than {} groups, so some are not watched", limits::kGroups)};
  }
  if (lacks_model()) return {.reason = "no model yet"};
  if (statistic.evidence(reading.tally, past_first_window) < statistic.evidence_needed()) {
    return {.reason = reading.tally.rows == 0 ? "no rows" : "too few rows"};
  }
  if (const auto obstacle = statistic.obstacle(reading.tally, past_first_window); !obstacle.empty()) {
    return {.reason = std::string(obstacle)};
  }
  return {.verdict = statistic.breached(reading.tally) ? Verdict::kBreach : Verdict::kClear,
          .value = statistic.value(reading.tally, reading.histogram)};
}

}  // namespace hearsay
