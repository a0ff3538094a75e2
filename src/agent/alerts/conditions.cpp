#include "agent/alerts/conditions.hpp"

#include <fmt/core.h>

#include "agent/api/views.hpp"

namespace hearsay::alerts {
namespace {

constexpr const char* kBreach = "breach";
constexpr const char* kNoData = "no_data";
// Its stamp counts changes, and is odd while coverage is low. Senders that agree write the same entry.
constexpr std::string_view kCoverageIncidents = "coverage-alert";

Labels labels_of(const std::string& watch, const std::optional<std::string>& group, std::string_view kind) {
  Labels labels{{"alertname", kind == kBreach ? watch : "HearsayNoData"},
                {"kind", std::string(kind)},
                {"watch", watch}};
  if (group) labels["group"] = group_name(*group);
  return labels;
}

Labels coverage_labels() { return {{"alertname", "HearsayLowCoverage"}, {"kind", "low_coverage"}}; }

std::string describe(const Coverage& coverage) {
  return fmt::format("{} of {}", coverage.nodes, count_of(coverage.expected, "node"));
}

}  // namespace

bool Conditions::has_lasted(const Labels& labels, Time now, Duration length) {
  return now - since_.try_emplace(labels, now).first->second >= length;
}

std::map<Labels, Conditions::Finding> Conditions::find(Node& node, const Thresholds& thresholds,
                                                       const std::map<Labels, Alert>& firing) {
  Fleet& fleet = node.fleet();
  const auto& watches = node.watches().running();
  for (const auto& [name, running] : watches) find_in_watch(fleet, running, thresholds);
  for (const auto& [name, cause] : node.watches().unreadable()) {
    const Labels labels = labels_of(name, std::nullopt, kNoData);
    found_[labels].alert =
        Alert{labels, "unreadable", {{"summary", fmt::format("{} cannot run: {}", name, cause)}}};
  }
  find_low_coverage(fleet, thresholds, firing.contains(coverage_labels()));

  // A watch that was just replaced has no groups yet, and its alerts stand until it has a verdict.
  for (const auto& [labels, alert] : firing) {
    const auto running = watches.find(label_in(labels, "watch"));
    if (running != watches.end() && running->second.board.groups().empty()) found_.try_emplace(labels);
  }
  std::erase_if(since_, [this](const auto& entry) { return !found_.contains(entry.first); });
  return std::exchange(found_, {});
}

void Conditions::find_in_watch(const Fleet& fleet, const RunningWatch& running,
                               const Thresholds& thresholds) {
  const Watch& watch = running.watch;
  const Coverage coverage = fleet.census.coverage();
  const bool is_grouped = !watch.spec().by.empty() && !running.board.groups().empty();
  for (const std::string& name : is_grouped ? running.board.groups() : std::vector<std::string>{""}) {
    const Status status = running.board.status(name);
    const Announcement announced = running.board.announced(name);
    // Groups past the limit have a line of their own, which stays `unknown` with no reason once they are
    // gone.
    if (status.state == State::kOk || (name == kOverflowGroup && announced.reason.empty())) continue;
    const auto group = is_grouped ? std::optional(name) : std::nullopt;
    const std::string subject = group ? fmt::format("{} [{}]", watch.name(), group_name(name)) : watch.name();
    const auto alert = [&](const Labels& labels, std::uint64_t number, const std::string& summary) {
      return Alert{labels,
                   fmt::format("{}.{}", watch.stamp().major, number),
                   {{"summary", summary}, {"rule", watch.spec().rule}, {"coverage", describe(coverage)}}};
    };

    const Labels breach = labels_of(watch.name(), group, kBreach);
    Finding& finding = found_[breach] = {.watch = watch.name(), .group = group};
    if (status.state == State::kFiring) {
      finding.alert = alert(breach, announced.incident, fmt::format("{}: {}", subject, watch.spec().rule));
      if (announced.value) finding.alert->annotations["value"] = fmt::format("{:.6g}", *announced.value);
    }
    if (status.state != State::kUnknown) continue;

    // A new watch gets a window's time to fill. With most of the fleet away, low coverage says it all.
    const Labels no_data = labels_of(watch.name(), group, kNoData);
    const Duration patience = thresholds.silence + (running.board.has(name) ? 0s : watch.spec().window);
    found_.try_emplace(no_data);
    if (has_lasted(no_data, fleet.env.now(), patience) && coverage.is_majority()) {
      found_[no_data].alert =
          alert(no_data, announced.serial, fmt::format("{} has no verdict: {}", subject, status.reason));
    }
  }
}

void Conditions::find_low_coverage(Fleet& fleet, const Thresholds& thresholds, bool fires) {
  const Coverage coverage = fleet.census.coverage();
  const bool is_low =
      !coverage.is_majority() || static_cast<double>(coverage.nodes) <
                                     thresholds.least_coverage * static_cast<double>(coverage.expected);
  const Labels labels = coverage_labels();
  if (is_low) found_.try_emplace(labels);
  if (is_low && !has_lasted(labels, fleet.env.now(), thresholds.silence) && !fires) return;

  std::uint64_t changes = fleet.registry.stamp_of(kCoverageIncidents).minor;
  if (changes % 2 != (is_low ? 1U : 0U) && (!is_low || !fires))
    fleet.registry.write({.key = std::string(kCoverageIncidents), .stamp = {.minor = ++changes}},
                         wire::Purpose::kAlert);
  if (!is_low) return;
  found_[labels].alert = Alert{labels,
                               std::to_string(changes),
                               {{"summary", fmt::format("Only {} are in reach", describe(coverage))},
                                {"coverage", describe(coverage)}}};
}

}  // namespace hearsay::alerts
