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

}  // namespace hearsay::wire
