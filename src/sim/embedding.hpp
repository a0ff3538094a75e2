#pragma once

#include <memory>
#include <vector>

#include "core/random.hpp"
#include "sim/round_trips.hpp"

namespace hearsay::sim {

/// Throws InputError.
Locator::Method coordinate_method_named(std::string_view name);

/// Numbers of probes at which to look, each about a tenth above the last.
std::vector<std::uint64_t> checkpoints_to(std::uint64_t probes);

/// The nodes of a matrix, all starting cold, each of which knows only what its own probes tell it.
class Embedding {
 public:
  /// Of |predicted − measured| / measured, over every cell that was measured.
  struct Errors {
    double median = 0;
    double p90 = 0;
    std::size_t pairs = 0;
  };

  /// The matrix must outlive this. Each probe is off its cell by up to the share `noise`, either way.
  Embedding(const RoundTrips& matrix, Locator::Method method, std::uint64_t seed, double noise = 0);

  /// Each node in turn reads its cell for one random peer, and that peer's coordinate as it is now.
  void probe();

  [[nodiscard]] std::uint64_t probes() const { return probes_; }
  [[nodiscard]] double predict(std::size_t from, std::size_t to) const;
  [[nodiscard]] Errors errors() const;

 private:
  const RoundTrips& matrix_;
  double noise_;
  Random random_;
  std::vector<std::unique_ptr<Locator>> nodes_;
  std::vector<std::vector<std::uint32_t>> peers_;
  std::uint64_t probes_ = 0;
};

}  // namespace hearsay::sim
