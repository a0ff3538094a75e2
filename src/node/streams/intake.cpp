#include "node/streams/intake.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include "hearsay/error.hpp"
#include "node/streams/series_key.hpp"

namespace hearsay {

Intake::Metric::Metric(std::string stream, MetricType type, Labels labels)
    : stream_(std::move(stream)), key_(series_key::of_column(kValueColumn)) {
  constexpr std::array kTypes{"counter", "gauge", "distribution"};
  labels[std::string(series_key::kTypeLabel)] = kTypes.at(static_cast<std::size_t>(type));
  for (const auto& [label, value] : labels) series_key::add_label(key_, label, value);
}

Intake::Intake(Fleet& fleet, SeriesStore& store, WatchSet& watches)
    : env_(fleet.env), store_(store), watches_(watches), flush_timer_(env_, [this] { flush(); }) {
  store.rearranged.listen([this] { ++arrangement_; });
  watches.redefined.listen([this] {
    flush();
    queues_.clear();
    ++arrangement_;
  });
}

Ingested Intake::ingest(std::string_view stream, const Rows& rows) {
  std::vector<RowFate> fates = watches_.feed(stream, rows);
  store_rows(stream, rows, fates);
  const auto skipped = static_cast<std::uint64_t>(std::ranges::count(fates, RowFate::kSkipped));
  return {.accepted = rows.size - skipped, .skipped = skipped};
}

void Intake::store_rows(std::string_view stream, const Rows& rows, std::vector<RowFate>& fates) {
  // For each set of labels, the sketch of each column, found when its first value comes.
  using Sketches = std::vector<std::optional<ExponentialHistogram*>>;
  std::unordered_map<std::string, Sketches> by_labels;
  std::vector<std::pair<std::string_view, const double*>> columns;
  columns.reserve(rows.numbers.size());
  for (const auto& [name, values] : rows.numbers) columns.emplace_back(name, values.data());

  std::string labels;
  Sketches* sketches = nullptr;
  for (std::size_t row = 0; row < rows.size; ++row) {
    if (sketches == nullptr || !rows.labels.empty()) {
      labels.clear();
      for (const auto& [label, values] : rows.labels) series_key::add_label(labels, label, values[row]);
      sketches = &by_labels.try_emplace(labels, columns.size()).first->second;
    }
    const double weight = rows.weights.empty() ? 1 : rows.weights[row];
    bool has_value = columns.empty();
    for (std::size_t column = 0; column < columns.size() && is_countable(weight); ++column) {
      const double value = columns[column].second[row];
      if (!(std::abs(value) <= limits::kMagnitude)) continue;
      has_value = true;
      std::optional<ExponentialHistogram*>& sketch = (*sketches)[column];
      if (!sketch) {
        Series* series = store_.series(stream, series_key::of_column(columns[column].first) + labels);
        sketch = series == nullptr ? nullptr : &series->current(env_.now());
      }
      if (*sketch != nullptr) weight == 1 ? (*sketch)->add(value) : (*sketch)->add(value, weight);
    }
    if (!has_value) fates[row] = std::max(fates[row], RowFate::kSkipped);
  }
}

void Intake::locate(Metric& metric) {
  // One with no series tries again each time, which keeps the note of its loss fresh.
  if (metric.series_ == nullptr || metric.arrangement_ != arrangement_)
    metric.series_ = store_.series(metric.stream_, metric.key_);
  if (std::exchange(metric.arrangement_, arrangement_) == arrangement_) return;
  auto queue = queues_.find(metric.stream_);
  if (queue == queues_.end()) {
    for (const StreamReader& reader : watches_.readers_of(metric.stream_)) {
      queue = queues_.try_emplace(metric.stream_).first;
      for (const std::string& label : reader.labels) queue->second.rows.labels.try_emplace(label);
    }
  }
  metric.queue_ = queue == queues_.end() ? nullptr : &queue->second;
}

void Intake::add(Metric& metric, double value, double weight) {
  locate(metric);
  if (metric.series_ != nullptr) {
    ExponentialHistogram& sketch = metric.series_->current(env_.now());
    weight == 1 ? sketch.add(value) : sketch.add(value, weight);
    metric.series_->last_value = value;
  }
  if (metric.queue_ != nullptr) enqueue(metric, value, weight);
}

bool Intake::add_change(Metric& gauge, double change) {
  locate(gauge);
  if (!store_.has(gauge.stream_, gauge.key_)) return false;
  add(gauge, std::clamp(gauge.series_->last_value + change, -limits::kMagnitude, limits::kMagnitude));
  return true;
}

void Intake::add_buckets(Metric& metric, double mean, std::vector<Bucket> buckets) {
  if (buckets.empty()) return;
  locate(metric);
  double weight = 0;
  for (const Bucket& bucket : buckets) {
    weight += bucket.weight;
    if (metric.series_ != nullptr)
      metric.series_->current(env_.now()).add_range(bucket.low, bucket.high, bucket.weight);
  }
  if (metric.queue_ == nullptr) return;
  enqueue(metric, mean, weight);
  metric.queue_->rows.buckets.emplace(metric.queue_->rows.size - 1, std::move(buckets));
}

void Intake::enqueue(const Metric& metric, double value, double weight) {
  Rows& rows = metric.queue_->rows;
  if (rows.size++ == 0) flush_timer_.after(0s);
  metric.queue_->values.push_back(value);
  rows.weights.push_back(weight);
  for (auto& [label, values] : rows.labels) values.emplace_back(series_key::label(metric.key_, label));
}

void Intake::flush() {
  for (auto& [stream, queue] : queues_) {
    if (queue.rows.size == 0) continue;
    Rows rows = std::exchange(queue.rows, {});
    for (const auto& [label, values] : rows.labels) queue.rows.labels.try_emplace(label);
    rows.numbers.emplace(kValueColumn, std::exchange(queue.values, {}));
    watches_.feed(stream, rows);
  }
}

}  // namespace hearsay
