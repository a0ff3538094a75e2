#pragma once

#include <absl/container/node_hash_map.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/tallies.hpp"
#include "node/streams/intake.hpp"

namespace hearsay::ingest {

/// The two differ in one thing: in StatsD a gauge with a sign is a change, and in DogStatsD it is a value.
enum class Dialect : std::uint8_t { kDogStatsd, kStatsd };

/// Reads lines of `name:value[:value...]|type[|@rate][|#tag:value,...]`. A line counts whole or not at all.
class StatsdReader {
 public:
  explicit StatsdReader(Dialect dialect) : dialect_(dialect) {}

  /// Always give it the same intake.
  void read(std::string_view lines, Intake& intake);

  [[nodiscard]] const Tallies& tallies() const { return tallies_; }
  /// Told of the first line that is rejected for each reason.
  Signal<std::string_view /*reason*/, std::string_view /*line*/> first_rejected;

 private:
  // All that a line says but its values. Clients repeat it, so it is parsed once.
  struct Shape {
    std::optional<Intake::Metric> metric;
    double weight = 1;
    bool is_gauge = false;
    std::string_view fault;
  };

  static Shape parse_shape(std::string_view name, std::string_view fields);
  Shape& shape_of(std::string_view name, std::string_view fields);
  /// The reason to reject it, if any.
  std::string_view read_line(std::string_view line, Intake& intake);

  Dialect dialect_;
  Tallies tallies_;
  absl::node_hash_map<std::string, Shape> shapes_;
  std::size_t shape_bytes_ = 0;
  std::string key_;
  std::vector<std::pair<double, bool /*is_change*/>> values_;
};

}  // namespace hearsay::ingest
