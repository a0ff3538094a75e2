#include "wire/queries.hpp"

#include <algorithm>

#include "core/limits.hpp"

namespace hearsay::wire {

void MembersQuery::Answer::merge(const Answer& other) {
  for (const auto& [id, member] : other.members) {
    Member& held = members.try_emplace(id, member).first->second;
    if (member.status > held.status) held = member;
  }
  while (members.size() > limits::kListedMembers) members.erase(std::prev(members.end()));
}

void Reading::merge(const Reading& other) {
  tally.merge(other.tally);
  histogram.merge(other.histogram);
  reporting += other.reporting;
  witnesses.insert(witnesses.end(), other.witnesses.begin(), other.witnesses.end());
  worst.insert(worst.end(), other.worst.begin(), other.worst.end());
  std::ranges::sort(worst, {}, [](const NodeValue& node) { return std::pair(-node.badness, node.id); });
  if (worst.size() > kWorstKept) worst.resize(kWorstKept);
}

void WatchQuery::Answer::merge(const Answer& other) {
  nodes += other.nodes;
  reporting += other.reporting;
  past_first_window = past_first_window || other.past_first_window;
  for (const auto& [group, reading] : other.groups) groups[group].merge(reading);
  // Overflow sorts near the front, so it survives the cut and still shows.
  while (groups.size() > 2 * limits::kGroups) groups.erase(std::prev(groups.end()));
  skipped += other.skipped;
  skip_reason = std::max(skip_reason, other.skip_reason);
}

void FitQuery::Answer::merge(const Answer& other) {
  if (regression.rows() > 0 && other.regression.rows() > 0 &&
      regression.features() != other.regression.features()) {
    return;
  }
  nodes += other.nodes;
  regression.merge(other.regression);
}

void LifetimesQuery::Answer::merge(const Answer& other) {
  summary.merge(other.summary);
  reporting += other.reporting;
  undecided += other.undecided;
  wrong_clocks.merge(other.wrong_clocks);
}

void Names::add(std::string_view name) {
  const auto place = std::ranges::lower_bound(names, name, std::less());
  if (place == names.end() || *place != name) names.emplace(place, name);
  if (names.size() > limits::kListedNames) names.pop_back();
}

void Names::merge(const Names& other) {
  for (const std::string& name : other.names) add(name);
}

ExponentialHistogram& QuantileQuery::Answer::group(std::string_view name) {
  const std::string overflow_group(kOverflowGroup);
  const auto entry = groups.try_emplace(std::string(name)).first;
  if (groups.size() - groups.count(overflow_group) <= limits::kGroups) return entry->second;
  const bool is_last = std::next(entry) == groups.end();
  const auto last = groups.extract(std::prev(groups.end()));
  groups[overflow_group].merge(last.mapped());
  return is_last ? groups[overflow_group] : entry->second;
}

void QuantileQuery::Answer::merge(const Answer& other) {
  const auto leave_out = [this](const Answer& lesser) {
    for (const auto& [name, sketch] : lesser.groups) other_types += sketch.weight();
  };
  if (other.precedence > precedence) {
    leave_out(*this);
    groups.clear();
    reporting = 0;
    precedence = other.precedence;
  }
  if (other.precedence == precedence) {
    for (const auto& [name, sketch] : other.groups) group(name).merge(sketch);
    reporting += other.reporting;
  } else {
    leave_out(other);
  }
  other_types += other.other_types;
  overflow += other.overflow;
  has_column = has_column || other.has_column;
  other_columns.merge(other.other_columns);
  loss = std::max(loss, other.loss);
}

QuantileQuery::Answer QuantileQuery::Answer::split() {
  Answer half{.precedence = precedence,
              .reporting = reporting /= 2,
              .other_types = other_types /= 2,
              .overflow = overflow /= 2,
              .has_column = has_column,
              .other_columns = other_columns,
              .loss = loss};
  for (auto& [name, sketch] : groups) half.groups.emplace(name, sketch.split());
  return half;
}

void StreamsQuery::Answer::merge(const Answer& other) {
  for (const auto& [name, facts] : other.streams) {
    const auto [entry, is_new] = streams.try_emplace(name, facts);
    if (is_new) continue;
    StreamFacts& sum = entry->second;
    sum.nodes += facts.nodes;
    sum.series += facts.series;
    sum.idle = std::min(sum.idle, facts.idle);
    sum.overflows = sum.overflows || facts.overflows;
    sum.columns.merge(facts.columns);
    sum.labels.merge(facts.labels);
    sum.types.merge(facts.types);
  }
  reporting += other.reporting;
  has_more = has_more || other.has_more || streams.size() > limits::kListedStreams;
  while (streams.size() > limits::kListedStreams) streams.erase(std::prev(streams.end()));
}

Answer empty_answer(const Query& query) {
  return std::visit([]<class Kind>(const Kind&) { return Answer(typename Kind::Answer{}); }, query);
}

void merge(Answer& sum, const Answer& part) {
  std::visit([&]<class Kind>(Kind& own) { own.merge(std::get<Kind>(part)); }, sum);
}

bool is_divisible(const Answer& answer) {
  return std::visit([]<class Kind>(const Kind&) { return Divisible<Kind>; }, answer);
}

AnyAnswer AnyAnswer::split() {
  const auto half_of = []<class Kind>(Kind& own) {
    if constexpr (Divisible<Kind>) {
      return Answer(own.split());
    } else {
      return Answer(Kind());
    }
  };
  return {std::visit(half_of, answer)};
}

}  // namespace hearsay::wire
