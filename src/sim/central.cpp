#include "sim/central.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace hearsay::sim {
namespace {

using Real = long double;
using Pool = std::vector<const Central::Row*>;

Real value_of(const Central::Row& row) { return row.terms.empty() ? 0 : row.terms.back(); }

template <class Of>
Real total(const Pool& rows, Of of) {
  Real sum = 0;
  for (const Central::Row* row : rows) sum += row->weight * of(*row);
  return sum;
}

Real weight(const Pool& rows) {
  return total(rows, [](const Central::Row& /*row*/) { return 1; });
}

Real squares_about(const Pool& rows, Real centre) {
  return total(rows,
               [&](const Central::Row& row) { return (value_of(row) - centre) * (value_of(row) - centre); });
}

Real squared_error(const Watch& watch, const Pool& rows) {
  return total(rows, [&](const Central::Row& row) {
    Real predicted = row.terms.front();
    if (const Model* model = watch.model()) {
      predicted = model->linear.intercept;
      for (std::size_t i = 0; i + 1 < row.terms.size(); ++i)
        predicted += Real{model->linear.slopes[i]} * row.terms[i];
    }
    return (value_of(row) - predicted) * (value_of(row) - predicted);
  });
}

Real percentile(Pool rows, double percent) {
  std::ranges::sort(rows, {}, [](const Central::Row* row) { return row->terms.back(); });
  const Real rank = weight(rows) * std::round(percent * 1e6);
  Real reached = 0;
  const auto reaches_rank = [&](const Central::Row* row) { return (reached += row->weight) * 1e8L >= rank; };
  return value_of(**std::find_if(rows.begin(), rows.end() - 1, reaches_rank));
}

std::optional<Real> statistic(const Watch& watch, const std::array<Pool, 2>& sources,
                              bool past_first_window) {
  const std::string_view kind = watch.rule().kind;
  const Statistic::Settings& settings = watch.rule().statistic->settings();
  const Pool& rows = sources[0];
  if (watch.lacks_model()) return std::nullopt;
  if (kind == "sum" || kind == "count" || kind == "ratio") {
    const Real divisor = kind == "ratio" ? total(sources[1], value_of) : 1;
    if ((rows.empty() && !past_first_window) || divisor == 0) return std::nullopt;
    return (kind == "count" ? weight(rows) : total(rows, value_of)) / divisor;
  }
  if (rows.size() < watch.rule().statistic->evidence_needed()) return std::nullopt;
  const Real mean = total(rows, value_of) / weight(rows);
  if (kind == "mean") return mean;
  if (kind == "p") return percentile(rows, settings.percentile);
  if (kind == "stddev") return std::sqrt(squares_about(rows, mean) / weight(rows));
  if (kind == "rmse") return std::sqrt(squared_error(watch, rows) / weight(rows));
  const Real centre = settings.intercept == Intercept::kFitted ? value_of(*rows.front()) : 0;
  if (squares_about(rows, centre) == 0) return std::nullopt;
  return 1 - (squared_error(watch, rows) /
              squares_about(rows, settings.intercept == Intercept::kFitted ? mean : 0));
}

// False if a row has just left a time window, since a node may keep it for as long as the rest of its slice.
bool gather(const std::deque<Central::Row>& window, const WatchSpec& spec, Time now, Pool& pool) {
  bool certain = true;
  for (const Central::Row& row : window) {
    const Duration age = now - (spec.rows > 0 ? window.back() : row).arrived;
    if (age < spec.window) pool.push_back(&row);
    if (age >= spec.window && age < scaled(spec.window, 1.02)) certain = false;
  }
  return certain;
}

std::string label_of(const Rows& rows, std::size_t row, const Peer& node, const std::string& label) {
  const auto column = rows.labels.find(label);
  if (column != rows.labels.end() && !column->second[row].empty()) return column->second[row];
  if (node.labels.contains(label)) return node.labels.at(label);
  return label == "node" ? node.name : "";
}

}  // namespace

Central::Central(Simulation& simulation) : simulation_(simulation) {
  simulation.on_down.listen([this](Host host) { kept_.erase(host); });
}

void Central::feed(Host host, const std::string& stream, const Rows& rows) {
  for (const auto& [name, running] : simulation_.node(host).watches().running()) {
    const std::vector<Source>& sources = running.watch.rule().sources;
    for (std::size_t source = 0; source < sources.size(); ++source) {
      if (sources[source].stream == stream) keep(host, running.watch, source, rows);
    }
  }
  simulation_.call(host, [&](Node& node) { node.intake().ingest(stream, rows); });
}

void Central::keep(Host host, const Watch& watch, std::size_t source, const Rows& rows) {
  Kept& kept = kept_[host][watch.key()];
  if (kept.generation != watch.stamp().generation()) kept = {.generation = watch.stamp().generation()};
  const Source& wanted = watch.rule().sources[source];
  const Peer& node = simulation_.node(host).fleet().overlay.peers.self();
  const WatchSpec& spec = watch.spec();
  for (std::size_t i = 0; i < rows.size; ++i) {
    Row row{.arrived = simulation_.now(host), .weight = rows.weights.empty() ? 1 : rows.weights[i]};
    for (const Term& term : wanted.terms)
      row.terms.push_back(term.apply(rows.numbers.at(column_key(term.column))[i]));
    const auto passes = [&](const LabelFilter& filter) {
      return (label_of(rows, i, node, filter.label) == filter.value) != filter.negated;
    };
    if (!std::ranges::all_of(wanted.filters, passes) || !(row.weight > 0) ||
        (source == 1 && value_of(row) < 0) ||
        std::ranges::any_of(row.terms, [](double term) { return std::isnan(term); })) {
      continue;
    }
    auto& window =
        kept.windows[{spec.by.empty() ? "" : label_of(rows, i, node, column_key(spec.by)), source}];
    if (!window.empty() && row.arrived - window.back().arrived >= spec.window) window.clear();
    window.push_back(std::move(row));
    if (spec.rows > 0 && window.size() > spec.rows) window.pop_front();
    while (spec.rows == 0 && simulation_.now(host) - window.front().arrived > 2 * spec.window)
      window.pop_front();
  }
}

std::map<std::string, Central::Truth> Central::truth(const Watch& watch) const {
  const WatchSpec& spec = watch.spec();
  std::map<std::string, std::array<Pool, 2>> pools;
  std::map<std::string, Truth> truths;
  if (spec.by.empty()) pools[""];
  for (const auto& [host, watches] : kept_) {
    const auto kept = watches.find(watch.key());
    if (kept == watches.end() || kept->second.generation != watch.stamp().generation()) continue;
    for (const auto& [which, window] : kept->second.windows) {
      if (!gather(window, spec, simulation_.now(host), pools[which.first].at(which.second)))
        truths[which.first].certain = false;
    }
  }

  const bool past_first_window = std::ranges::any_of(simulation_.hosts_up(), [&](Host host) {
    const auto& running = simulation_.node(host).watches().running();
    const auto found = running.find(watch.name());
    return found != running.end() && found->second.watch.feed().past_first_window();
  });
  const Statistic::Settings& settings = watch.rule().statistic->settings();
  for (const auto& [group, sources] : pools) {
    Truth& truth = truths[group];
    truth.rows = sources[0].size() + sources[1].size();
    const auto exact = statistic(watch, sources, past_first_window);
    if (!exact) continue;
    const auto value = static_cast<double>(*exact);
    truth.value = value;
    const bool breach = settings.fires_above ? value > settings.threshold : value < settings.threshold;
    truth.verdict = breach ? Verdict::kBreach : Verdict::kClear;
    const bool counted =
        watch.rule().kind == "p" || watch.rule().kind == "count" || watch.rule().kind == "ratio";
    if (!counted && std::abs(value - settings.threshold) <= 1e-9 * std::max(1.0, std::abs(value)))
      truth.certain = false;
  }
  return truths;
}

bool Central::agrees(const Watch& watch, const std::string& group, const Truth& truth) {
  const auto verdict = watch.verdict(group);
  return truth.verdict == Verdict::kNone || (verdict ? *verdict == truth.verdict : !watch.spec().by.empty());
}

double Central::agreeing(const std::string& watch, const std::map<std::string, Truth>& truths) const {
  const std::vector<Host> hosts = simulation_.hosts_up();
  const auto count = std::ranges::count_if(hosts, [&](Host host) {
    const auto& running = simulation_.node(host).watches().running();
    const auto found = running.find(watch);
    return found != running.end() && std::ranges::all_of(truths, [&](const auto& entry) {
             return agrees(found->second.watch, entry.first, entry.second);
           });
  });
  return static_cast<double>(count) / static_cast<double>(hosts.size());
}

}  // namespace hearsay::sim
