#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "stats/boundary.hpp"

namespace hearsay {

/// The means at which DReMo's tangents touch the parabola. They are ordered from `centre` outwards, because
/// each half-plane excludes the earlier ones, and the fleet should lie in the first.
std::vector<double> even_tangents(std::uint32_t count, double centre, double spread);
/// At 2ℓ·x/(2t + 1), which leaves the least area in ties between 0 and x (the paper's Lemma 4.1).
std::vector<double> lemma_tangents(std::uint32_t count, double centre, double spread);

/// When a DReMo node must speak, and what it says: Algorithms 4.2 and 4.3 of Bhaduri, Das and Giannella, with
/// the corrections in docs/algorithms.md.
class DremoRules {
 public:
  DremoRules(const Boundary& boundary, std::vector<double> tangents)
      : boundary_(boundary), tangents_(std::move(tangents)) {}

  /// `mine` is all that the node knows apart from what this neighbour told it. Empty if nothing need be sent.
  [[nodiscard]] std::optional<Sums> message(const Sums& mine, const Sums& sent, const Sums& received) const;

  /// 0 is inside the parabola, and ℓ is the ℓth half-plane less those before it. Empty in a tie.
  [[nodiscard]] std::optional<std::size_t> region_of(const Sums& sums) const;

 private:
  [[nodiscard]] bool suffices(const Sums& mine, const Sums& sent, const Sums& received,
                              std::size_t region) const;
  [[nodiscard]] bool is_below(double excess) const {
    return boundary_.breached(excess) != boundary_.fires_above;
  }

  Boundary boundary_;
  std::vector<double> tangents_;
};

}  // namespace hearsay
