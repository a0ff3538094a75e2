#include "ingest/otlp_points.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "hearsay/error.hpp"
#include "table/utf8.hpp"

// Field numbers and names are those of opentelemetry-proto 1.x.
namespace hearsay::ingest {
namespace {

using Field = OtlpMessage::Field;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::size_t kMostBuckets = 4096;
constexpr std::size_t kMostBytesHeld = 64 * limits::kMiB;
constexpr std::uint64_t kDelta = 1;
constexpr std::uint64_t kCumulative = 2;

enum class Form : std::uint8_t { kGauge, kSum, kHistogram, kExponential, kSummary };

struct Layout {
  Form form;
  Field data;
  std::uint32_t attributes;
  std::uint32_t flags;
};

constexpr std::array<Layout, 5> kLayouts{{{Form::kGauge, {5, "gauge"}, 7, 8},
                                          {Form::kSum, {7, "sum"}, 7, 8},
                                          {Form::kHistogram, {9, "histogram"}, 9, 10},
                                          {Form::kExponential, {10, "exponentialHistogram"}, 1, 10},
                                          {Form::kSummary, {11, "summary"}, 7, 8}}};

// Lists and maps have no text of their own, so they are left out.
Labels read_attributes(const OtlpMessage& owner, std::uint32_t number) {
  Labels attributes;
  owner.each({number, "attributes"}, [&](const OtlpMessage& pair) {
    if (attributes.size() > 4 * limits::kSeriesLabels) return;
    std::string text;
    pair.each({2, "value"}, [&](const OtlpMessage& value) {
      text = value.text({1, "stringValue"}).value_or("");
      if (const auto flag = value.whole({2, "boolValue"})) text = *flag != 0 ? "true" : "false";
      if (const auto whole = value.whole({3, "intValue"}))
        text = std::to_string(static_cast<std::int64_t>(*whole));
      if (const auto real = value.real({4, "doubleValue"})) text = fmt::format("{}", *real);
    });
    if (!text.empty()) attributes[column_key(pair.text({1, "key"}).value_or(""))] = std::move(text);
  });
  return attributes;
}

Hash hash_of(const Labels& labels, Hash hash) {
  for (const auto& [label, value] : labels) hash = hearsay::hash_of(value, hearsay::hash_of(label, hash));
  return hash;
}

bool is_fit(const Labels::value_type& label) {
  return is_utf8_name(label.first) && is_utf8_name(label.second);
}

bool read_explicit(const OtlpMessage& data, double count, std::vector<Bucket>& buckets) {
  const auto counts = data.wholes({6, "bucketCounts"}, OtlpMessage::Packing::kFixed);
  std::vector<double> edges = data.reals({7, "explicitBounds"});
  if (counts.empty() && edges.empty()) {
    buckets = {{-kInfinity, kInfinity, count}};
    return true;
  }
  if (counts.size() != edges.size() + 1 || counts.size() > kMostBuckets) return false;
  edges.push_back(kInfinity);
  double low = -kInfinity;
  for (std::size_t i = 0; i < counts.size(); low = edges[i++]) {
    if (!(low < edges[i]) && (low != edges[i] || counts[i] > 0)) return false;
    buckets.push_back({low, edges[i], static_cast<double>(counts[i]), true});
  }
  return true;
}

// The same double at every scale that has this boundary, so that finer buckets nest in coarser ones.
double edge_of(std::int64_t index, std::int32_t scale) {
  const double steps = std::ldexp(static_cast<double>(index), buckets::kScale - scale);
  if (steps == std::floor(steps)) return buckets::boundary(static_cast<std::int64_t>(steps) + buckets::kBias);
  return std::exp2(steps / buckets::kPerDoubling);
}

bool read_exponential(const OtlpMessage& data, std::vector<Bucket>& buckets) {
  const std::int32_t scale = data.sint32({6, "scale"});
  const double zero = data.real({14, "zeroThreshold"}).value_or(0);
  bool is_sound = scale >= -10 && scale <= 20 && zero >= 0;
  const auto read_side = [&](Field field, bool negative) {
    data.each(field, [&](const OtlpMessage& side) {
      std::int64_t index = side.sint32({1, "offset"});
      const auto counts = side.wholes({2, "bucketCounts"}, OtlpMessage::Packing::kVarint);
      is_sound = is_sound && buckets.size() + counts.size() <= kMostBuckets;
      for (std::size_t i = 0; is_sound && i < counts.size(); ++i, ++index) {
        const double inner = edge_of(index, scale);
        const double outer = edge_of(index + 1, scale);
        buckets.push_back({negative ? -outer : inner, negative ? -inner : outer,
                           static_cast<double>(counts[i]), !negative});
      }
    });
  };
  read_side({9, "negative"}, true);
  std::ranges::reverse(buckets);
  buckets.push_back({0 - zero, zero, static_cast<double>(data.whole({7, "zeroCount"}).value_or(0))});
  read_side({8, "positive"}, false);
  return is_sound;
}

bool read_histogram(const OtlpMessage& data, Form form, Point& point) {
  const auto count = static_cast<double>(data.whole({4, "count"}).value_or(0));
  const std::uint32_t min_field = form == Form::kHistogram ? 11 : 12;
  point.is_histogram = true;
  point.measurement.sum = data.real({5, "sum"});
  point.min = data.real({min_field, "min"});
  point.max = data.real({min_field + 1, "max"});
  std::vector<Bucket>& buckets = point.measurement.buckets;
  if (!(form == Form::kHistogram ? read_explicit(data, count, buckets) : read_exponential(data, buckets)))
    return false;
  std::erase_if(buckets, [](const Bucket& bucket) { return bucket.weight == 0; });
  buckets.shrink_to_fit();
  double total = 0;
  for (const Bucket& bucket : buckets) total += bucket.weight;
  const auto is_tame = [](const Bucket& bucket) {
    return bucket.low <= limits::kMagnitude && bucket.high >= -limits::kMagnitude;
  };
  return std::abs(total - count) <= count * 1e-12 && (count == 0 || is_countable(total)) &&
         std::ranges::all_of(buckets, is_tame);
}

bool read_number(const OtlpMessage& data, Point& point) {
  std::optional<double>& value = point.measurement.sum;
  value = data.real({4, "asDouble"});
  if (const auto whole = data.whole({6, "asInt"}))
    value = static_cast<double>(static_cast<std::int64_t>(*whole));
  return value && std::abs(*value) <= limits::kMagnitude;
}

class RequestReader {
 public:
  void read_resource(const OtlpMessage& group) {
    shared_.clear();
    group.each({1, "resource"}, [&](const OtlpMessage& resource) { shared_ = read_attributes(resource, 1); });
    resource_ = hash_of(shared_, {});
    // These describe the SDK and the process, and would only lengthen every series' name.
    std::erase_if(shared_, [](const auto& label) {
      return label.first.starts_with("telemetry.") || label.first.starts_with("process.") || !is_fit(label);
    });
    group.each({2, "scopeMetrics"}, [&](const OtlpMessage& scoped) {
      Hash scope = resource_;
      scoped.each({1, "scope"}, [&](const OtlpMessage& named) {
        scope =
            hash_of(read_attributes(named, 3), hearsay::hash_of(named.text({1, "name"}).value_or(""), scope));
      });
      scoped.each({2, "metrics"}, [&](const OtlpMessage& metric) { read_metric(metric, scope); });
    });
  }

  std::vector<Point> points;

 private:
  struct Instrument {
    std::string_view name;
    Hash hash;
    const Layout& layout;
    MetricType type;
    std::uint64_t temporality;
  };

  void read_metric(const OtlpMessage& metric, Hash scope) {
    const std::string_view name = metric.text({1, "name"}).value_or("");
    for (const Layout& layout : kLayouts) {
      metric.each(layout.data, [&](const OtlpMessage& data) {
        Instrument instrument{name, hearsay::hash_of(name, Hash{bits(scope) + layout.data.number}), layout,
                              layout.form == Form::kSum ? MetricType::kCounter : MetricType::kDistribution,
                              data.whole({2, "aggregationTemporality"}).value_or(0)};
        // A running total that may fall, such as the length of a queue, is a level and not a count of events.
        const bool is_level = layout.form == Form::kSum && instrument.temporality == kCumulative &&
                              data.whole({3, "isMonotonic"}).value_or(0) == 0;
        if (layout.form == Form::kGauge || is_level) {
          instrument.type = MetricType::kGauge;
          instrument.temporality = kDelta;
        }
        data.each({1, "dataPoints"}, [&](const OtlpMessage& point) { add_point(point, instrument); });
      });
    }
  }

  void add_point(const OtlpMessage& data, const Instrument& instrument) {
    constexpr std::uint64_t kNoRecordedValue = 1;
    if ((data.whole({instrument.layout.flags, "flags"}).value_or(0) & kNoRecordedValue) != 0) return;
    Point& point = points.emplace_back();
    point.fault = read_point(data, instrument, point);
    held_ +=
        (point.metric ? point.metric->key().size() : 0) + (point.measurement.buckets.size() * sizeof(Bucket));
    if (points.size() > limits::kMetricPoints || held_ > kMostBytesHeld) {
      throw TooLarge(
          fmt::format("one request takes at most {} points, and {} MiB of their labels and buckets",
                      limits::kMetricPoints, kMostBytesHeld / limits::kMiB));
    }
  }

  std::string_view read_point(const OtlpMessage& data, const Instrument& instrument, Point& point) const {
    const Form form = instrument.layout.form;
    if (form == Form::kSummary) return "summary";
    if (!is_utf8_name(instrument.name)) return "bad_name";
    if (instrument.temporality != kDelta && instrument.temporality != kCumulative) return "no_temporality";
    if (form <= Form::kSum && !read_number(data, point)) return "bad_value";
    if (form > Form::kSum && !read_histogram(data, form, point)) return "bad_buckets";

    Labels labels = read_attributes(data, instrument.layout.attributes);
    if (!std::ranges::all_of(labels, is_fit)) return "bad_attribute";
    point.resource = resource_;
    point.series = hash_of(labels, instrument.hash);
    point.is_cumulative = instrument.temporality == kCumulative;
    point.start_ns = data.whole({2, "startTimeUnixNano"}).value_or(0);
    point.time_ns = data.whole({3, "timeUnixNano"}).value_or(0);
    labels.insert(shared_.begin(), shared_.end());
    if (labels.size() > limits::kSeriesLabels) return "too_many_attributes";
    point.metric.emplace(std::string(instrument.name), instrument.type, std::move(labels));
    return {};
  }

  Labels shared_;
  Hash resource_{};
  std::size_t held_ = 0;
};

}  // namespace

std::vector<Point> read_points(const OtlpMessage& request) {
  RequestReader reader;
  request.each({1, "resourceMetrics"}, [&](const OtlpMessage& group) { reader.read_resource(group); });
  return std::move(reader.points);
}

}  // namespace hearsay::ingest
