#pragma once

#include <optional>

#include "core/time.hpp"
#include "wire/messages.hpp"

namespace hearsay {

/// The root's choice of Lend's next policy. It decides only the cost: any policy that the root can cover
/// gives the right verdict. docs/algorithms.md explains each choice.
///
/// It counts time in rounds, the periods of the leaky bucket in which a report reached the root. So it
/// behaves alike whether data changes every second or every hour.
class Lender {
 public:
  Lender(const Boundary& boundary, Duration bucket) : boundary_(boundary), bucket_(bucket) {}

  void note_report(Time now, std::uint32_t spent);
  /// The fleet has answered a recall, so the root knows the true sums.
  void note_repaid(Time now);

  /// Whether a policy that is still covered costs enough to be worth a broadcast.
  [[nodiscard]] bool can_do_better(const wire::Policy& policy, const wire::Report& fleet) const;
  wire::Policy replace(const wire::Policy& policy, const wire::Report& fleet, bool covered);

 private:
  [[nodiscard]] wire::Policy after_shortfall(const wire::Policy& policy, const wire::Report& fleet);
  [[nodiscard]] wire::Policy after_flip(const wire::Report& fleet) const;
  [[nodiscard]] wire::Policy when_calm(const wire::Report& fleet) const;
  [[nodiscard]] wire::Policy lend(const wire::Report& fleet, double part, double band,
                                  double by_stake = 0) const;

  Boundary boundary_;
  Duration bucket_;
  Time round_began_ = kLongAgo;
  int rounds_ = 0;  // Under this policy.
  int rounds_in_a_row_ = 0;
  double spent_ = 0;         // The fleet's reports under this policy.
  double spent_lately_ = 0;  // The same, halved in each round.
  double margin_ = 0;        // The fleet's excess when it was last lent.
  int tightenings_ = 0;
  int patience_ = 1;
  bool wore_out_quietly_ = false;
};

}  // namespace hearsay
