#include "experiments/recording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>

#include "hearsay/error.hpp"

namespace hearsay::sim {
namespace {

constexpr std::size_t kMostPeriods = 100'000;

std::vector<std::string> labels_of(const WatchSpec& spec) {
  std::vector<std::string> labels;
  const Rule rule = spec.compile();
  for (const Source& source : rule.sources)
    std::ranges::copy(spec.labels_of(source), std::back_inserter(labels));
  return labels;
}

Rows read_columns(Input input, const WatchSpec& spec, const RecordingOptions& options) {
  Selection selection{.labels = {options.time_column}, .weight = options.weight_column};
  if (!options.node_column.empty()) selection.labels.push_back(options.node_column);
  const Rule rule = spec.compile();
  for (const Source& source : rule.sources) {
    for (const Term& term : source.terms) selection.numbers.push_back(term.column);
  }
  TableOptions layout = options.table;
  layout.wanted = selection.numbers;
  layout.wanted.push_back(options.time_column);
  Table table(std::move(input), layout);
  // Every node has its name as the label `node`.
  std::ranges::copy_if(labels_of(spec), std::back_inserter(selection.labels),
                       [&](const std::string& label) { return label != "node" || table.has(label); });
  return table.read(selection, std::numeric_limits<std::size_t>::max());
}

}  // namespace

Recording Recording::read(Input input, const WatchSpec& spec, const RecordingOptions& options) {
  const Period period(options.period);
  Recording recording{.rows = read_columns(std::move(input), spec, options)};
  const auto times =
      parse_times(recording.rows.labels.at(column_key(options.time_column)), options.date_order);
  const std::span<const std::string> sites = options.node_column.empty()
                                                 ? std::span<const std::string>()
                                                 : recording.rows.labels.at(column_key(options.node_column));

  std::map<std::string, std::size_t> node_of_site;
  for (const std::string& site : sites) {
    if (!site.empty() && node_of_site.emplace(site, node_of_site.size()).second)
      recording.node_names.push_back(site);
    recording.node_of_row.push_back(site.empty() ? 0 : node_of_site.at(site));
  }
  std::map<std::int64_t, std::vector<std::size_t>> periods;
  for (std::size_t row = 0; row < times.size(); ++row) {
    if (const auto& time = times[row]; time && (sites.empty() || !sites[row].empty())) {
      periods[period.start_of(*time)].push_back(row);
    } else {
      ++recording.undealt;
    }
  }
  if (periods.empty())
    throw InputError(fmt::format("no row has a time in the column {}", quote(options.time_column)));
  if (periods.size() > kMostPeriods) {
    throw InputError(fmt::format("that makes {} periods, and the limit is {}; choose longer ones",
                                 periods.size(), kMostPeriods));
  }
  for (auto& [start, rows] : periods) recording.periods.push_back({start, std::move(rows)});
  // As a label, it would make a series of every row.
  if (std::ranges::count(labels_of(spec), column_key(options.time_column)) == 0)
    recording.rows.labels.erase(column_key(options.time_column));
  return recording;
}

void Recording::deal(std::size_t period, std::size_t nodes, const Rule& rule, const Feed& feed) const {
  std::map<std::size_t, std::vector<std::size_t>> hands;
  std::size_t turn = 0;
  for (const std::size_t row : periods[period].rows)
    hands[(node_of_row.empty() ? turn++ : node_of_row[row]) % nodes].push_back(row);
  std::set<std::string> streams;
  for (const Source& source : rule.sources) streams.insert(source.stream);
  for (const auto& [node, hand] : hands) {
    const Rows dealt = rows.take(hand);
    for (const std::string& stream : streams) feed(node, stream, dealt);
  }
}

}  // namespace hearsay::sim
