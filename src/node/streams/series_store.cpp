#include "node/streams/series_store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>

#include "core/limits.hpp"
#include "node/streams/series_key.hpp"

namespace hearsay {
namespace {

using Precedence = wire::QuantileQuery::Precedence;

constexpr Duration kSweepPeriod = 10s;
constexpr Duration kWarningGap = 10min;

Precedence precedence_of(std::string_view key) {
  const std::string_view type = series_key::label(key, series_key::kTypeLabel);
  if (type == "counter") return Precedence::kCounter;
  return type == "gauge" ? Precedence::kGauge : Precedence::kSamples;
}

template <class Map>
auto with_prefix(const Map& map, std::string_view prefix) {
  return std::ranges::subrange(map.lower_bound(prefix), map.end()) |
         std::views::take_while([prefix](const auto& entry) { return entry.first.starts_with(prefix); });
}

// A series' own label, or else its node's.
class LabelOf {
 public:
  template <class AllSeries>
  LabelOf(std::string label, const Labels& node_labels, const AllSeries& all)
      : label_(std::move(label)), of_node_(label_in(node_labels, label_)) {
    const auto has_own = [this](const auto& entry) {
      return !series_key::label(entry.first, label_).empty();
    };
    survives_overflow_ =
        label_ == series_key::kTypeLabel || (!of_node_.empty() && std::ranges::none_of(all, has_own));
  }

  /// Nothing if it was lost in overflow.
  std::optional<std::string_view> operator()(std::string_view key) const {
    if (!survives_overflow_ && series_key::is_overflow(key)) return std::nullopt;
    const std::string_view own = series_key::label(key, label_);
    return own.empty() ? of_node_ : own;
  }

 private:
  std::string label_;
  std::string_view of_node_;
  bool survives_overflow_ = false;
};

}  // namespace

SeriesStore::SeriesStore(Env& env, Labels node_labels, std::size_t most_series)
    : env_(env),
      node_labels_(std::move(node_labels)),
      most_series_(most_series),
      sweep_timer_(env, [this] { sweep(); }) {}

bool SeriesStore::is_out_of_memory() const { return bytes_ > most_series_ * limits::kBytesPerSeries; }

bool SeriesStore::has(std::string_view stream, const std::string& key) const {
  const auto found = streams_.find(stream);
  return found != streams_.end() && found->second.series.contains(key) && !is_out_of_memory();
}

Series* SeriesStore::series(std::string_view stream, const std::string& key) {
  const auto found = streams_.find(stream);
  const auto held = [&](const std::string& wanted) -> Series* {
    if (found == streams_.end()) return nullptr;
    const auto entry = found->second.series.find(wanted);
    return entry == found->second.series.end() ? nullptr : &entry->second;
  };
  const auto make = [&](const std::string& wanted) {
    ++size_;
    sweep_timer_.within(kSweepPeriod);
    return &streams_[std::string(stream)].series[wanted];
  };

  if (!is_out_of_memory()) {
    if (Series* own = held(key)) return own;
    const std::size_t in_stream = found == streams_.end() ? 0 : found->second.series.size();
    if (size_ < most_series_ && in_stream < most_series_ / 2) return make(key);
  }
  warn_of_overflow(stream);
  const std::string shared = series_key::overflow_of(key);
  if (Series* overflow = held(shared)) return overflow;
  if (size_ < most_series_ + (most_series_ / 2)) return make(shared);
  note_loss("it had too many series to keep any more streams or columns", stream);
  return nullptr;
}

void SeriesStore::warn_of_overflow(std::string_view stream) {
  if (env_.now() - warned_at_ < kWarningGap) return;
  warned_at_ = env_.now();
  env_.notify(
      {.kind = Event::Kind::kProblem,
       .subject = std::string(stream),
       .state = "too_many_series",
       .detail = fmt::format("this node holds {} series, and values past its limit lose their labels; "
                             "drop the label that varies most, or raise --max-series",
                             size_)});
}

void SeriesStore::note_loss(std::string what, std::string_view stream, const std::string& column) {
  Loss* loss = stream.empty() ? &loss_ : &refusal_;
  if (const auto found = streams_.find(stream); found != streams_.end()) {
    std::map<std::string, Loss>& losses = found->second.losses;
    loss = &losses[losses.size() < limits::kListedNames || losses.contains(column) ? column : ""];
  }
  *loss = {env_.now(), std::move(what)};
}

void SeriesStore::sweep() {
  const std::size_t had = size_;
  const bool was_out_of_memory = is_out_of_memory();
  bytes_ = 0;
  for (auto& [name, stream] : streams_) {
    size_ -= std::erase_if(stream.series, [this](const auto& entry) {
      return entry.second.active_until() <= env_.now() - Series::kKept;
    });
    for (auto& [key, series] : stream.series) {
      series.age(env_.now());
      bytes_ += key.size() + sizeof series + series.heap_bytes();
    }
  }
  std::erase_if(streams_, [](const auto& entry) { return entry.second.series.empty(); });
  if (size_ > 0) sweep_timer_.after(kSweepPeriod);
  if (size_ != had || is_out_of_memory() != was_out_of_memory) rearranged();
}

// Series may come and go between its steps, so it keeps its place by key.
class SeriesStore::Scan {
 public:
  using Answer = wire::QuantileQuery::Answer;

  Scan(const SeriesStore& store, const wire::QuantileQuery& query)
      : store_(store),
        query_(query),
        since_(store.env_.now() - query.window),
        prefix_(series_key::of_column(query.column)),
        next_(prefix_) {
    mention(store.loss_);
    const auto found = store.streams_.find(query.stream);
    if (found == store.streams_.end()) {
      mention(store.refusal_);
      return;
    }
    for (const auto& [column, loss] : found->second.losses) {
      if (column.empty() || column == query.column) mention(loss);
    }
    auto all = with_prefix(found->second.series, prefix_);
    answer_.has_column = all.begin() != all.end();
    if (!answer_.has_column) {
      for (const auto& [key, series] : found->second.series)
        answer_.other_columns.add(series_key::column(key));
    }
    for (const LabelFilter& filter : query.where)
      filtered_.emplace_back(filter.label, store.node_labels_, all);
    if (!query.by.empty()) group_of_.emplace(query.by, store.node_labels_, all);
  }

  std::optional<Answer> operator()() {
    constexpr std::size_t kBytesPerStep = 128 * limits::kKiB;
    if (const auto found = store_.streams_.find(query_.stream); found != store_.streams_.end()) {
      const auto& all = found->second.series;
      std::size_t bytes = 0;
      for (auto entry = all.lower_bound(next_); entry != all.end() && entry->first.starts_with(prefix_);
           ++entry) {
        if (bytes > kBytesPerStep) {
          next_ = entry->first;
          return std::nullopt;
        }
        bytes += entry->first.size() + take(entry->first, entry->second);
      }
    }
    for (const Answer& part : by_type_) answer_.merge(part);
    answer_.overflow = unplaced_.weight();
    answer_.reporting = answer_.groups.empty() ? 0 : 1;
    return std::move(answer_);
  }

 private:
  void mention(const Loss& loss) {
    if (loss.at > since_)
      answer_.loss = fmt::format("{}: {}", label_in(store_.node_labels_, "node"), loss.what);
  }

  std::size_t take(const std::string& key, const Series& series) {
    if (series.active_until() <= since_) return 0;
    bool is_known = true;
    for (std::size_t i = 0; i < filtered_.size(); ++i) {
      const auto value = filtered_[i](key);
      if (value && !query_.where[i].passes(*value)) return 0;
      is_known = is_known && value;
    }
    if (series_key::is_overflow(key)) series.merge_into(unplaced_, since_);
    if (!is_known) return 0;
    Answer& part = by_type_.at(static_cast<std::size_t>(precedence_of(key)) - 1);
    part.precedence = precedence_of(key);
    return series.merge_into(part.group(group_of_ ? (*group_of_)(key).value_or(kOverflowGroup) : ""), since_);
  }

  const SeriesStore& store_;
  wire::QuantileQuery query_;
  Time since_;
  std::string prefix_;
  std::string next_;
  std::vector<LabelOf> filtered_;
  std::optional<LabelOf> group_of_;
  std::array<Answer, 3> by_type_;
  ExponentialHistogram unplaced_;
  Answer answer_;
};

std::function<std::optional<wire::QuantileQuery::Answer>()> SeriesStore::answer(
    const wire::QuantileQuery& query) const {
  return Scan(*this, query);
}

wire::StreamsQuery::Answer SeriesStore::answer(const wire::StreamsQuery& query) const {
  wire::StreamsQuery::Answer answer;
  for (const auto& [name, stream] : with_prefix(streams_, query.prefix)) {
    answer.has_more = answer.streams.size() == limits::kListedStreams;
    if (answer.has_more) break;
    wire::StreamFacts& facts = answer.streams[name];
    facts = {.nodes = 1, .series = stream.series.size(), .idle = Series::kKept};
    for (const auto& [key, series] : stream.series) {
      facts.columns.add(series_key::column(key));
      facts.idle = std::clamp(env_.now() - series.active_until(), Duration(), facts.idle);
      series_key::for_each_label(key, [&](std::string_view label, std::string_view value) {
        facts.overflows = facts.overflows || label.empty();
        if (!label.empty())
          label == series_key::kTypeLabel ? facts.types.add(value) : facts.labels.add(label);
      });
    }
  }
  answer.reporting = answer.streams.empty() ? 0 : 1;
  return answer;
}

}  // namespace hearsay
