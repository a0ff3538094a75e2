#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>

#include "core/text.hpp"

namespace hearsay {

/// A summary that gossip can average: it gives half of itself away, and merges what others give.
template <class T>
concept Divisible = requires(T& summary, const T& other) {
  { summary.split() } -> std::same_as<T>;
  summary.merge(other);
};

enum class GossipMode : std::uint8_t { kPushPull, kPush, kPull, kLast = kPull };

/// Throws InputError.
inline GossipMode gossip_mode_named(std::string_view name) {
  return static_cast<GossipMode>(parse_choice(name, "gossip's mode", {"push-pull", "push", "pull"}));
}

/// One node's part of the sum of all nodes' summaries, and of their number.
///
/// Halves only ever move, so the parts add up to the true sums however exchanges overlap, and each node's
/// summary over its weight tends to the fleet's average. Merging copies, as the slides do, counts some nodes
/// many times more than others.
template <class Summary>
struct Holding {
  Summary summary;
  double weight = 0;

  Holding split() { return {summary.split(), weight /= 2}; }

  void merge(const Holding& other) {
    summary.merge(other.summary);
    weight += other.weight;
  }

  /// What the node that starts an exchange sends.
  std::optional<Holding> offer(GossipMode mode) {
    return mode == GossipMode::kPull ? std::nullopt : std::optional(split());
  }

  /// Takes an offer, and gives what goes back.
  std::optional<Holding> trade(GossipMode mode, const std::optional<Holding>& offered) {
    std::optional<Holding> reply = mode == GossipMode::kPush ? std::nullopt : std::optional(split());
    if (offered) merge(*offered);
    return reply;
  }

  [[nodiscard]] bool valid() const { return weight >= 0; }
  static auto fields(auto& self) { return std::tie(self.summary, self.weight); }
};

}  // namespace hearsay
