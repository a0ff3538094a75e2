#include "node/watch/watch_desk.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/limits.hpp"
#include "wire/codec.hpp"

namespace hearsay {
namespace {

using WatchResult = Collected<wire::WatchQuery::Answer>;

std::string key_of(const std::string& name) { return std::string(kWatchPrefix) + name; }

Failure vanished(const std::string& name) {
  return Failure{fmt::format("the watch {} was removed while we asked the fleet", quote(name))};
}

const auto kSameVersionEverywhere = [](const auto& result) { return result.answer.nodes == result.nodes; };

// The announced state, unless the collect itself shows that it cannot be trusted.
Status qualify(Status status, const Judgement& judgement, const Coverage& coverage) {
  if (status.state == State::kFiring) {
    if (judgement.verdict == Verdict::kNone) status.reason = judgement.reason + ", so the alert stands";
    if (judgement.verdict == Verdict::kClear) {
      status.reason =
          "the rule is not breached now; an alert resolves once most of the fleet confirms that, and "
          "not within 5m of losing one of its worst nodes";
    }
  } else if (!coverage.is_majority()) {
    if (status.state == State::kUnknown) return status;
    status = {State::kUnknown,
              fmt::format("only {} of {} nodes answered", coverage.nodes, coverage.expected)};
  } else if (judgement.verdict == Verdict::kNone) {
    status = {State::kUnknown, judgement.reason};
  } else if (status.state == State::kUnknown) {
    status.reason = "the fleet is still confirming its verdict";
  }
  return status;
}

bool is_settled(Verdict verdict, State state) {
  return verdict == Verdict::kClear ? state == State::kOk
                                    : verdict == Verdict::kBreach && state >= State::kPending;
}

WatchReport make_report(const Fleet& fleet, const RunningWatch& running, const WatchResult& result) {
  const Watch& watch = running.watch;
  const wire::WatchQuery::Answer& answer = result.answer;
  WatchReport report{.summary = {.name = watch.name(), .spec = watch.spec()},
                     .rule = watch.rule(),
                     .models = watch.record().models,
                     .skipped = answer.skipped,
                     .skip_reason = answer.skip_reason,
                     .coverage = fleet.census.coverage_of(result, answer.reporting)};
  report.coverage.nodes = answer.nodes;

  std::map<std::string, wire::Reading> readings = answer.groups;
  for (const std::string& group : running.board.groups()) readings.try_emplace(group);
  if (readings.empty()) readings.try_emplace("");
  std::optional<Status> worst;
  for (auto& [group, reading] : readings) {
    report.overall.reading.merge(reading);
    const Judgement judgement = watch.judge(group, reading, answer.past_first_window);
    const Status status = qualify(running.board.status(group), judgement, report.coverage);
    if (!worst || status.state > worst->state) worst = status;
    if (!watch.spec().by.empty() && (reading.reporting > 0 || running.board.has(group))) {
      report.groups.push_back({group, status, judgement, std::move(reading)});
    }
  }
  report.overall.judgement = watch.judge("", report.overall.reading, answer.past_first_window);
  report.overall.status = report.summary.status = worst.value_or(Status());
  return report;
}

}  // namespace

const RunningWatch* WatchDesk::find(const std::string& name) const {
  const auto found = watches_.running().find(name);
  return found == watches_.running().end() ? nullptr : &found->second;
}

const RunningWatch& WatchDesk::require(const std::string& name) const {
  if (const RunningWatch* running = find(name)) return *running;
  if (const auto found = watches_.unreadable().find(name); found != watches_.unreadable().end()) {
    throw Failure(fmt::format("the watch {} exists, but {}", quote(name), found->second));
  }
  throw NotFound(
      fmt::format("there is no watch named {}; 'hearsay watch list' shows those there are", quote(name)));
}

std::uint64_t WatchDesk::tag_of(const std::string& name) const {
  const RunningWatch* running = find(name);
  return running == nullptr ? 0 : running->watch.tag();
}

void WatchDesk::add(const std::string& name, const WatchSpec& spec, const std::optional<LinearModel>& model,
                    Done<Edited> done) {
  check_name(name, "a watch's name");
  const Rule rule = spec.compile();
  WatchRecord record{.spec = spec};
  if (model) {
    record.models.push_back({.version = 1, .origin = Model::Origin::kGiven, .linear = *model});
    if (!rule.formula || !record.models.back().suits(*rule.formula)) {
      throw InputError(
          "the model does not suit the rule: it needs one coefficient of ordinary size for each feature");
    }
  }

  const RunningWatch* old = find(name);
  if (old == nullptr && watches_.running().size() >= limits::kWatches) {
    throw InputError(fmt::format("a fleet holds at most {} watches; remove one first", limits::kWatches));
  }
  const auto holds_model = [&](const Model& held) { return held.linear == model; };
  const bool same = old != nullptr && old->watch.spec() == spec &&
                    (!model || (old->watch.model() != nullptr && holds_model(*old->watch.model())));
  using enum Edited::Change;
  const Edited::Change change = old == nullptr ? kAdded : (same ? kUnchanged : kReplaced);
  if (!same) write(name, wire::encode(record));
  await_spread(name, change, std::move(done));
}

void WatchDesk::remove(const std::string& name, Done<Edited> done) {
  if (!watches_.unreadable().contains(name)) std::ignore = require(name);
  write(name, "");
  await_spread(name, Edited::Change::kRemoved, std::move(done));
}

void WatchDesk::write(const std::string& name, std::string value) {
  // Without the fleet's registry, this edit could get a version that an older one outranks.
  if (!fleet_.overlay.seeds.joined()) {
    throw Failure(
        "this agent has not joined the fleet yet, so it cannot change its rules; try again, or ask another");
  }
  const NodeId self = fleet_.env.self();
  // However often a minority has edited this watch, the majority's next edit stands when the two meet.
  constexpr std::uint64_t kMajorityStep = 1024;
  const std::uint64_t step = fleet_.census.coverage().is_majority() ? kMajorityStep : 1;
  const wire::Stamp stamp{.major = ((fleet_.registry.stamp_of(key_of(name)).major / step) + 1) * step,
                          .author = self,
                          .writer = self};
  fleet_.registry.write({.key = key_of(name), .stamp = stamp, .value = std::move(value)},
                        wire::Purpose::kRules);
}

void WatchDesk::await_spread(const std::string& name, Edited::Change change, Done<Edited> done) {
  insistent_.await_spread(key_of(name), [=, done = std::move(done)](const std::optional<Coverage>& coverage) {
    coverage ? done(Edited{change, *coverage})
             : done(Failure(fmt::format(
                   "another edit of the watch {} has overtaken this one; look at it, and try again",
                   quote(name))));
  });
}

void WatchDesk::show(const std::string& name, Done<WatchReport> done) {
  std::ignore = require(name);
  const auto asked = std::make_shared<std::uint64_t>();
  insistent_.ask([this, name, asked] { return wire::WatchQuery{.tag = *asked = tag_of(name)}; },
                 [this, name, asked](const auto& result) {
                   return kSameVersionEverywhere(result) && *asked == tag_of(name);
                 },
                 [this, name, asked, done = std::move(done)](const WatchResult& result) {
                   if (find(name) == nullptr) {
                     done(vanished(name));
                   } else if (*asked != tag_of(name)) {
                     done(Failure("the watch kept changing while we asked the fleet; try again"));
                   } else {
                     done(make_report(fleet_, *find(name), result));
                   }
                 });
}

void WatchDesk::refit(const std::string& name, Done<WatchReport> done) {
  const Watch& watch = require(name).watch;
  if (!watch.rule().formula) {
    throw InputError(fmt::format("the watch {} has no formula, such as y ~ a + b, so there is nothing to fit",
                                 quote(name)));
  }
  const auto finish = [this, name, generation = watch.stamp().generation(),
                       done = std::move(done)](const FitResult& result) {
    const RunningWatch* running = find(name);
    try {
      if (running == nullptr || running->watch.stamp().generation() != generation) throw vanished(name);
      install_model(fleet_, running->watch,
                    fit_model(fleet_, running->watch, result, Model::Origin::kByHand));
    } catch (const Failure& failure) {
      done(failure);
      return;
    }
    show(name, [=, this](const Outcome<WatchReport>& outcome) {
      const auto* report = std::get_if<WatchReport>(&outcome);
      if (report == nullptr || (report->groups.empty() && is_settled(report->overall.judgement.verdict,
                                                                     report->overall.status.state))) {
        done(outcome);
      } else {
        show_when_settled(name, fleet_.env.now() + fleet_.env.profile().collect_limit, done);
      }
    });
  };
  insistent_.ask([this, name] { return wire::FitQuery{tag_of(name)}; }, kSameVersionEverywhere, finish);
}

// A report made right after a refit may still show the old model's state.
void WatchDesk::show_when_settled(const std::string& name, Time deadline, const Done<WatchReport>& done) {
  const RunningWatch* running = find(name);
  if (running == nullptr) {
    done(vanished(name));
    return;
  }
  const bool settled = std::ranges::all_of(running->watch.verdicts(), [&](const auto& entry) {
    return is_settled(entry.second, running->board.status(entry.first).state);
  });
  if (settled || fleet_.env.now() >= deadline) {
    show(name, done);
  } else {
    insistent_.after(fleet_.env.profile().merge_wait, [=, this] { show_when_settled(name, deadline, done); });
  }
}

std::vector<WatchSummary> WatchDesk::list() const {
  std::vector<WatchSummary> summaries;
  for (const auto& [name, running] : watches_.running()) {
    summaries.push_back({name, running.watch.spec(), running.board.status()});
  }
  for (const auto& [name, cause] : watches_.unreadable())
    summaries.push_back({name, {}, {State::kUnknown, cause}});
  return summaries;
}

}  // namespace hearsay
