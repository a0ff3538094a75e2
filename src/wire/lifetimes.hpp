#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "core/id.hpp"
#include "hearsay/weibull.hpp"

/// What a node stores about the lives that it has watched. wire/codec.hpp has the rules for changing it.
namespace hearsay::wire {

/// A watched node that went silent and has not been heard from since.
struct Absence {
  enum class Verdict : std::uint8_t { kNotYetJudged, kDead, kOneOfMany, kLast = kOneOfMany };

  NodeId id{};
  std::uint32_t incarnation = 0;
  double age = 0;
  std::uint64_t fleet_before = 0;
  Verdict verdict{};
  std::uint8_t looks = 0;

  [[nodiscard]] bool valid() const { return age > 0; }
  static auto fields(auto& self) {
    return std::tie(self.id, self.incarnation, self.age, self.fleet_before, self.verdict, self.looks);
  }
};

struct LifeRecord {
  LifetimeSummary summary;  ///< In seconds. It has the absent nodes' time, but not their deaths.
  std::vector<Absence> absences;

  static auto fields(auto& self) { return std::tie(self.summary, self.absences); }
};

}  // namespace hearsay::wire
