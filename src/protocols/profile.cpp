#include "protocols/profile.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.hpp"

namespace hearsay {
namespace {

// For round trips of up to about 700 ms.
constexpr Profile kWan{.ack_delay = 50ms,
                       .first_resend = 1s,
                       .give_up = 24s,
                       .heartbeat = 3s,
                       .probe_gap = 750ms,
                       .parent_check = 15s,
                       .table_check = 45s,
                       .failed_retry = 30s,
                       .seed_retry = 1min,
                       .stabilise = 45s,
                       .rejoin = 3min,
                       .settle = 1500ms,
                       .repair = 2min,
                       .collect_limit = 12s,
                       .finger_refresh = 6min,
                       .gossip_round = 1s,
                       .probe_first = 500ms,
                       .probe_rest = 3min,
                       .bucket = 3s,
                       .merge_wait = 200ms};

// For links that are paid for by the byte, and may take seconds to wake.
constexpr Profile kMetered{.ack_delay = 200ms,
                           .first_resend = 3s,
                           .give_up = 90s,
                           .heartbeat = 45s,
                           .probe_gap = 4s,
                           .parent_check = 3min,
                           .table_check = 10min,
                           .failed_retry = 5min,
                           .seed_retry = 3min,
                           .stabilise = 10min,
                           .rejoin = 30min,
                           .settle = 3s,
                           .repair = 20min,
                           .collect_limit = 20s,
                           .finger_refresh = 1h,
                           .gossip_round = 2s,
                           .probe_first = 20s,
                           .probe_rest = 30min,
                           .bucket = 30s,
                           .merge_wait = 500ms};

// For a given share of stale fingers, the fewest probes come at even steps of ∫√hazard. At a shape of 1, a
// step is twice that share of the mean lifetime.
double hazard_interval(const Weibull& lifetimes, double stale_share, double age) {
  const double power = (lifetimes.shape + 1) / 2;
  const double step =
      2 * stale_share * power * std::sqrt(lifetimes.mean() / lifetimes.scale / lifetimes.shape);
  return (lifetimes.scale * std::pow(std::pow(age / lifetimes.scale, power) + step, 1 / power)) - age;
}

}  // namespace

Duration Profile::finger_interval(const std::optional<Weibull>& lifetimes, Duration age) const {
  if (!lifetimes || finger_upkeep == FingerUpkeep::kFixed) return finger_refresh;
  const double wait = finger_upkeep == FingerUpkeep::kLogSquared
                          ? std::pow(std::log(lifetimes->mean()), 2)
                          : hazard_interval(*lifetimes, stale_share, seconds(age));
  if (!std::isfinite(wait)) return finger_refresh;
  return scaled(1s, std::clamp(wait, 2 * seconds(heartbeat), seconds(longest_silence()) / 2));
}

Profile profile_named(std::string_view name) {
  constexpr std::array kProfiles{Profile(), kWan, kMetered};
  return kProfiles.at(parse_choice(name, "the profile", {"lan", "wan", "metered"}));
}

FingerUpkeep finger_upkeep_named(std::string_view name) {
  return static_cast<FingerUpkeep>(parse_choice(name, "finger upkeep", {"adaptive", "fixed", "log-squared"}));
}

}  // namespace hearsay
