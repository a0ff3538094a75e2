#include "ingest/statsd.hpp"

#include <cmath>

#include "table/utf8.hpp"

namespace hearsay::ingest {
namespace {

// Room for every series that an agent keeps by default. Past it, the shapes are all parsed again.
constexpr std::size_t kMostShapeBytes = 12 * limits::kMiB;
constexpr std::size_t kShapeOverhead = 256;

// Takes the text up to the separator, and the separator.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

bool read_tags(std::string_view tags, Labels& labels) {
  while (!tags.empty()) {
    std::string_view tag = take_until(tags, ',');
    if (tag.empty()) continue;
    const bool is_bare = tag.find(':') == std::string_view::npos;
    const std::string label = column_key(take_until(tag, ':'));
    if (!is_utf8_name(label) || (!tag.empty() && !is_utf8_name(tag))) return false;
    labels[label] = is_bare ? "true" : tag;
    if (labels.size() > limits::kSeriesLabels) return false;
  }
  return true;
}

std::optional<double> weight_for_rate(std::string_view text) {
  const double rate = parse_number(text).value_or(0);
  if (rate <= 0 || rate > 1 || !is_countable(1 / rate)) return std::nullopt;
  // One over 0.00001 is not quite 100,000 in doubles.
  const double whole = std::round(1 / rate);
  return 1 / whole == rate ? whole : 1 / rate;
}

}  // namespace

StatsdReader::Shape StatsdReader::parse_shape(std::string_view name, std::string_view fields) {
  if (name.empty()) return {.fault = "no_name"};
  if (!is_utf8_name(name)) return {.fault = "bad_name"};
  // The line may have been cut short, and lost its rate or its tags.
  if (fields.empty() || fields.ends_with('|')) return {.fault = "empty_field"};
  const std::string_view type = take_until(fields, '|');
  if (type == "s") return {.fault = "set"};
  const bool is_distribution = type == "ms" || type == "h" || type == "d";
  if (!is_distribution && type != "c" && type != "g") return {.fault = "unknown_type"};

  Shape shape{.is_gauge = type == "g"};
  Labels labels;
  while (!fields.empty()) {
    const std::string_view field = take_until(fields, '|');
    if (field.starts_with('#') && !read_tags(field.substr(1), labels)) return {.fault = "bad_tag"};
    if (!field.starts_with('@') || shape.is_gauge) continue;
    const auto weight = weight_for_rate(field.substr(1));
    if (!weight) return {.fault = "bad_rate"};
    shape.weight = *weight;
  }
  using enum MetricType;
  shape.metric.emplace(std::string(name),
                       is_distribution ? kDistribution : (shape.is_gauge ? kGauge : kCounter),
                       std::move(labels));
  return shape;
}

StatsdReader::Shape& StatsdReader::shape_of(std::string_view name, std::string_view fields) {
  key_.assign(name).append(1, '|').append(fields);
  if (const auto found = shapes_.find(key_); found != shapes_.end()) return found->second;
  if (shape_bytes_ > kMostShapeBytes) {
    shapes_.clear();
    shape_bytes_ = 0;
  }
  shape_bytes_ += (2 * key_.size()) + kShapeOverhead;
  return shapes_.emplace(key_, parse_shape(name, fields)).first->second;
}

std::string_view StatsdReader::read_line(std::string_view line, Intake& intake) {
  // Pipes before colons, since tags and other fields have colons of their own.
  const std::size_t pipe = line.find('|');
  if (pipe == std::string_view::npos) return "no_type";
  std::string_view values = line.substr(0, pipe);
  Shape& shape = shape_of(take_until(values, ':'), line.substr(pipe + 1));
  if (!shape.metric) return shape.fault;

  values_.clear();
  do {
    const std::string_view text = take_until(values, ':');
    const auto value = parse_number(text);
    if (!value || std::abs(*value) > limits::kMagnitude) return "bad_value";
    const bool has_sign = shape.is_gauge && (text.front() == '+' || text.front() == '-');
    // Only a client that means a change writes a plus.
    if (has_sign && dialect_ == Dialect::kDogStatsd && text.front() == '+') return "gauge_change";
    values_.emplace_back(*value, has_sign && dialect_ == Dialect::kStatsd);
  } while (!values.empty());

  for (const auto& [value, is_change] : values_) {
    if (!is_change) {
      intake.add(*shape.metric, value, shape.weight);
    } else if (!intake.add_change(*shape.metric, value)) {
      return "too_many_gauges";
    }
    ++tallies_.accepted;
  }
  return {};
}

void StatsdReader::read(std::string_view lines, Intake& intake) {
  while (!lines.empty()) {
    std::string_view line = take_until(lines, '\n');
    if (line.ends_with('\r')) line.remove_suffix(1);
    // Datadog's events and service checks share the port.
    if (line.empty() || line.starts_with("_e{") || line.starts_with("_sc|")) continue;
    const std::string_view fault = read_line(line, intake);
    if (!fault.empty() && tallies_.rejected[fault]++ == 0) first_rejected(fault, line);
  }
}

}  // namespace hearsay::ingest
