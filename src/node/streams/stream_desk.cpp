#include "node/streams/stream_desk.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/limits.hpp"
#include "core/rows.hpp"
#include "node/streams/series.hpp"

namespace hearsay {
namespace {

constexpr Duration kShortestWindow = 10s;
const auto kAnyAnswer = [](const auto& /*result*/) { return true; };

std::string describe(const wire::QuantileQuery& query) {
  return fmt::format("{}{} over {}", quote(query.stream),
                     query.column == kValueColumn ? "" : ", column " + quote(query.column) + ",",
                     format_duration(query.window));
}

}  // namespace

ExponentialHistogram QuantileReport::overall() const {
  ExponentialHistogram all;
  for (const auto& [group, sketch] : answer.groups) all.merge(sketch);
  return all;
}

void StreamDesk::check(const wire::QuantileQuery& query) {
  check_name(query.stream, "a stream's name");
  if (!query.column.empty()) check_name(query.column, "a column's name");
  if (!query.by.empty()) check_name(query.by, "a label");
  if (query.window < kShortestWindow || query.window > Series::kKept) {
    throw InputError(fmt::format("a window is from {} to {}, not {}", format_duration(kShortestWindow),
                                 format_duration(Series::kKept), format_duration(query.window)));
  }
}

void StreamDesk::collect(wire::QuantileQuery query, Done<QuantileReport> done) {
  check(query);
  const bool may_choose = query.column.empty();
  if (may_choose) query.column = kValueColumn;
  const auto finish = [=, this,
                       done = std::move(done)](const Collected<wire::QuantileQuery::Answer>& result) {
    const std::vector<std::string>& columns = result.answer.other_columns.names;
    const bool lost_it = !result.answer.loss.empty();
    if (result.answer.has_column || columns.empty()) {
      const auto reporting = static_cast<std::uint64_t>(result.answer.reporting);
      done(QuantileReport{query, result.answer, 1, fleet_.census.coverage_of(result, reporting)});
    } else if (may_choose && columns.size() == 1 && !lost_it) {
      wire::QuantileQuery chosen = query;
      chosen.column = columns.front();
      collect(std::move(chosen), done);
    } else {
      const std::string& loss = result.answer.loss;
      done(NotFound(fmt::format("the stream {} has no column {}{}; choose one of {} with --column",
                                quote(query.stream), quote(query.column),
                                loss.empty() ? "" : " (" + loss + ")", printable(join(columns)))));
    }
  };
  insistent_.ask([query] { return wire::QuantileQuery(query); }, kAnyAnswer, finish);
}

QuantileReport StreamDesk::gossiped(const wire::QuantileQuery& query) const {
  if (!query.where.empty() || !query.by.empty())
    throw InputError("gossip carries a whole stream, so leave out --where and --by, or --via gossip");
  std::vector<std::string> others;
  for (const auto& [key, topic] : fleet_.gossip.topics()) {
    const auto* kept = std::get_if<wire::QuantileQuery>(&topic.query);
    if (kept == nullptr) continue;
    others.push_back(describe(*kept));
    if (kept->stream != query.stream || (!query.column.empty() && kept->column != query.column) ||
        (query.window > 0s && kept->window != query.window)) {
      continue;
    }
    if (!topic.result)
      throw Failure(
          fmt::format("gossip about {} has not finished its first epoch; try again", others.back()));
    const auto& answer = std::get<wire::QuantileQuery::Answer>(topic.result->holding.summary.answer);
    const double scale = topic.result->scale();
    return {*kept, answer, scale,
            fleet_.gossip.coverage_of(*topic.result,
                                      static_cast<std::uint64_t>(std::round(answer.reporting * scale)))};
  }
  throw InputError(fmt::format("no agent gossips that; start one with --gossip {}{}", quote(query.stream),
                               others.empty() ? "" : ". The fleet gossips " + join(others, "; ")));
}

void StreamDesk::list(const std::string& prefix, std::function<void(StreamList)> done) {
  if (!prefix.empty()) check_name(prefix, "a prefix");
  insistent_.ask([prefix] { return wire::StreamsQuery{prefix}; }, kAnyAnswer,
                 [this, done = std::move(done)](const Collected<wire::StreamsQuery::Answer>& result) {
                   done({result.answer, fleet_.census.coverage_of(result, result.answer.reporting)});
                 });
}

}  // namespace hearsay
