#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ingest/otlp_message.hpp"
#include "node/streams/intake.hpp"

namespace hearsay::ingest {

/// A number, or a histogram of either kind.
struct Measurement {
  std::optional<double> sum;
  std::vector<Bucket> buckets;  ///< Those with a count, in order.
};

struct Point {
  std::optional<Intake::Metric> metric;  ///< Nothing if it is rejected.
  std::string_view fault;
  Hash resource{};
  Hash series{};  ///< Covers the resource's every attribute, where the metric's labels have only some.
  bool is_cumulative = false;
  bool is_histogram = false;
  std::uint64_t start_ns = 0;
  std::uint64_t time_ns = 0;
  Measurement measurement;
  std::optional<double> min;
  std::optional<double> max;
};

/// The points of an ExportMetricsServiceRequest. Throws InputError, or TooLarge.
std::vector<Point> read_points(const OtlpMessage& request);

}  // namespace hearsay::ingest
