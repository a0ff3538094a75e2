#include "node/watch/feed.hpp"

#include <algorithm>
#include <cmath>

#include "core/limits.hpp"

namespace hearsay {
namespace {

// A row's own label, or else its node's.
class LabelReader {
 public:
  LabelReader(const std::string& label, const Rows& rows, const Labels& node_labels)
      : fallback_(label_in(node_labels, label)) {
    if (const auto column = rows.labels.find(label); column != rows.labels.end()) cells_ = column->second;
  }

  std::string_view operator[](std::size_t row) const {
    return cells_.empty() || cells_[row].empty() ? fallback_ : cells_[row];
  }

 private:
  std::span<const std::string> cells_;
  std::string_view fallback_;
};

// Picks out of a batch the rows that one source wants, and computes their terms.
class RowReader {
 public:
  RowReader(const WatchSpec& spec, const Rule& rule, std::size_t source, const Rows& rows,
            const Labels& node_labels)
      : spec_(spec), rule_(rule), source_(rule.sources[source]), is_denominator_(source == 1), rows_(rows) {
    for (const LabelFilter& filter : source_.filters) labels_.emplace_back(filter.label, rows, node_labels);
    columns_.reserve(source_.columns.size());
    for (const std::string& name : source_.columns) {
      const auto column = rows.numbers.find(name);
      columns_.emplace_back(column == rows.numbers.end() ? std::span<const double>() : column->second);
    }
    terms_.resize(columns_.size());
  }

  [[nodiscard]] bool wants(std::size_t row) const {
    for (std::size_t i = 0; i < labels_.size(); ++i) {
      if (!source_.filters[i].passes(labels_[i][row])) return false;
    }
    return true;
  }

  /// Says why the row is of no use, if it is not.
  std::optional<std::string> read(std::size_t row) {
    buckets_ = nullptr;
    if (const auto found = rows_.buckets.find(row); found != rows_.buckets.end()) {
      if (!can_use_buckets()) return "they came as a histogram, which cannot decide this watch";
      if (rule_.statistic->needs_histogram()) buckets_ = &found->second;
      if (buckets_ != nullptr) return std::nullopt;
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      terms_[i] = columns_[i].empty() ? kMissing : source_.terms[i].apply(columns_[i][row]);
      if (std::isnan(terms_[i])) return lacking(source_.terms[i].name());
    }
    weight_ = rows_.weights.empty() ? 1 : rows_.weights[row];
    if (!is_usable_weight(weight_)) return lacking("weight");
    const double value = terms_.empty() ? 0 : terms_.back();
    if (!rule_.statistic->accepts({.value = value, .weight = weight_, .is_denominator = is_denominator_}))
      return lacking(is_denominator_ ? "denominator" : "weight");
    return std::nullopt;
  }

  void append_to(Batch& batch) const {
    if (buckets_ != nullptr) {
      batch.buckets.insert(batch.buckets.end(), buckets_->begin(), buckets_->end());
      return;
    }
    batch.terms.insert(batch.terms.end(), terms_.begin(), terms_.end());
    batch.weights.push_back(weight_);
  }

 private:
  static std::string lacking(const std::string& what) { return "no usable " + quote(what); }

  [[nodiscard]] bool can_use_buckets() const {
    const auto is_plain = [](const Term& term) { return column_key(term.name()) == kValueColumn; };
    return rule_.statistic->from_buckets() != Statistic::FromBuckets::kNothing && spec_.rows == 0 &&
           std::ranges::all_of(source_.terms, is_plain);
  }

  const WatchSpec& spec_;
  const Rule& rule_;
  const Source& source_;
  bool is_denominator_;
  const Rows& rows_;
  std::vector<LabelReader> labels_;
  std::vector<std::span<const double>> columns_;
  std::vector<double> terms_;
  double weight_ = 1;
  const std::vector<Bucket>* buckets_ = nullptr;
};

}  // namespace

Feed::Feed(Env& env, const Peer& node, const WatchSpec& spec, const Rule& rule,
           std::function<void(const std::string&)> on_change)
    : env_(env),
      spec_(spec),
      rule_(rule),
      on_change_(std::move(on_change)),
      node_labels_(node.row_labels()),
      first_window_timer_(env,
                          [this] {
                            past_first_window_ = true;
                            on_first_window();
                          }),
      expiry_timer_(env, [this] { expire(); }) {
  first_window_timer_.after(spec.window);
}

void Feed::ingest(std::size_t source, const Rows& rows, std::vector<RowFate>& fates) {
  RowReader reader(spec_, rule_, source, rows, node_labels_);
  std::optional<LabelReader> group_of;
  if (!spec_.by.empty()) group_of.emplace(column_key(spec_.by), rows, node_labels_);
  std::map<std::string_view, Batch> batches;
  Batch ungrouped;
  if (!group_of) {
    ungrouped.terms.reserve(rows.size * rule_.sources[source].terms.size());
    ungrouped.weights.reserve(rows.size);
  }
  for (std::size_t row = 0; row < rows.size; ++row) {
    if (!reader.wants(row)) continue;
    auto lack = reader.read(row);
    fates[row] = std::max(fates[row], lack ? RowFate::kSkipped : RowFate::kUsed);
    if (lack) {
      ++skipped_;
      skip_reason_ = std::move(*lack);
    } else {
      reader.append_to(group_of ? batches[(*group_of)[row]] : ungrouped);
    }
  }
  if (!ungrouped.empty()) store(source, "", ungrouped);
  for (const auto& [group, batch] : batches) store(source, std::string(group), batch);
}

void Feed::Group::retally() {
  tally = {};
  for (const auto& window : windows) tally.merge(window->tally());
}

void Feed::store(std::size_t source, const std::string& name, const Batch& batch) {
  const bool has_room = groups_.size() < limits::kGroups || groups_.contains(name);
  auto& [kept_as, group] = *groups_.try_emplace(has_room ? name : std::string(kOverflowGroup)).first;
  while (group.windows.size() < rule_.sources.size()) {
    group.windows.push_back(Window::make(spec_, rule_, group.windows.size(), model_));
  }
  Window& window = *group.windows[source];
  window.expire(env_.now());
  window.add(env_.now(), batch);
  expiry_timer_.no_later_than(window.next_expiry());
  group.retally();
  on_change_(kept_as);
}

void Feed::expire() {
  for (auto& [name, group] : groups_) {
    const std::uint64_t rows = group.tally.rows;
    for (const auto& window : group.windows) {
      window->expire(env_.now());
      expiry_timer_.no_later_than(window->next_expiry());
    }
    group.retally();
    if (group.tally.rows != rows) on_change_(name);
  }
  std::erase_if(groups_, [](const auto& entry) { return entry.second.tally.rows == 0; });
}

void Feed::set_model(const LinearModel& model) {
  model_ = model;
  for (auto& [name, group] : groups_) {
    group.windows.front()->rescore();
    group.retally();
  }
}

std::vector<std::string> Feed::groups() const {
  std::vector<std::string> names;
  names.reserve(groups_.size());
  for (const auto& [name, group] : groups_) names.push_back(name);
  return names;
}

Tally Feed::tally(const std::string& group) const {
  const auto found = groups_.find(group);
  return found == groups_.end() ? Tally() : found->second.tally;
}

ExponentialHistogram Feed::histogram(const std::string& group) const {
  const auto found = groups_.find(group);
  if (found == groups_.end() || !rule_.statistic->needs_histogram()) return {};
  return found->second.windows.front()->histogram();
}

RegressionSummary Feed::regression() const {
  RegressionSummary total;
  for (const auto& [name, group] : groups_) total.merge(group.windows.front()->regression());
  return total;
}

std::uint64_t Feed::rows() const {
  std::uint64_t total = 0;
  for (const auto& [name, group] : groups_) total += group.tally.rows;
  return total;
}

bool Feed::has_full_window() const {
  return std::ranges::any_of(groups_,
                             [](const auto& entry) { return entry.second.windows.front()->is_full(); });
}

}  // namespace hearsay
