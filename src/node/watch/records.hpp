#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/time.hpp"
#include "hearsay/regression.hpp"
#include "node/rules/rule.hpp"
#include "protocols/census.hpp"

/// What the registry holds about a watch. wire/codec.hpp has the rules for changing these.
namespace hearsay {

enum class Algorithm : std::uint8_t { kLend, kDremo, kLast = kDremo };

/// Where DReMo's tangents go.
struct Tangents {
  static constexpr std::uint32_t kDefaultCount = 6;
  static constexpr std::uint32_t kMost = 64;

  std::uint32_t count = 0;
  bool by_lemma = false;
  /// The target's mean and standard deviation. By default those of the rows that the model was fitted to.
  std::optional<double> centre;
  std::optional<double> spread;

  bool operator==(const Tangents&) const = default;
  [[nodiscard]] bool valid() const { return count <= kMost; }
  static auto fields(auto& self) { return std::tie(self.count, self.by_lemma, self.centre, self.spread); }
};

/// A watch, as a user defines it.
struct WatchSpec {
  static constexpr Duration kDefaultWindow = 5min;
  static constexpr Duration kDefaultRowExpiry = 15min;
  static constexpr Duration kDefaultFor = 10s;
  static constexpr Duration kDefaultRefitAfter = 5s;

  std::string rule;
  std::uint64_t rows = 0;  ///< The last so many on each node; 0 for a time window.
  Duration window{};       ///< A time window's span, or how long a row window outlives its newest row.
  Duration pending_for{};
  std::string by;
  bool refit = false;
  Duration refit_after{};  ///< The paper's τ.
  Algorithm algorithm = Algorithm::kLend;
  Tangents tangents;
  Duration forget_after{};  ///< How long a group outlasts its rows; 0 for as long as there is room.

  /// Parses the rule and checks that the rest agrees with it. Throws InputError.
  [[nodiscard]] Rule compile() const;

  /// Those that it filters or groups a source of its rule by.
  [[nodiscard]] std::vector<std::string> labels_of(const Source& source) const;

  bool operator==(const WatchSpec&) const = default;
  static auto fields(auto& self) {
    return std::tie(self.rule, self.rows, self.window, self.pending_for, self.by, self.refit,
                    self.refit_after, self.algorithm, self.tangents, self.forget_after);
  }
};

struct Model {
  enum class Origin : std::uint8_t { kGiven, kFirstFit, kByHand, kAutomatic, kLast = kAutomatic };

  std::uint32_t version = 0;
  Origin origin{};
  LinearModel linear;
  std::vector<DroppedFeature> dropped;
  std::optional<double> r2;  ///< On the rows that it was fitted to.
  std::uint64_t rows = 0;
  Moments target;

  /// Whether it has the shape of the formula, and is tame enough to compute with.
  [[nodiscard]] bool suits(const Formula& formula) const;
  static auto fields(auto& self) {
    return std::tie(self.version, self.origin, self.linear, self.dropped, self.r2, self.rows, self.target);
  }
};

/// A removed watch leaves an entry with no value, so that it stays removed when an old node returns.
struct WatchRecord {
  static constexpr std::size_t kModelsKept = 5;

  WatchSpec spec;
  std::vector<Model> models;  ///< The last is in use.

  static auto fields(auto& self) { return std::tie(self.spec, self.models); }
};

/// In rising order of alarm.
enum class State : std::uint8_t { kOk, kUnknown, kPending, kFiring, kLast = kFiring };

/// The announced state of one group, with the collect that confirmed it.
struct Announcement {
  State state = State::kOk;  ///< As the last majority found it.
  /// Half the fleet or less found a breach. Those nodes fire, but the rest need not when the two parts meet.
  bool minority_fires = false;
  std::string reason;
  std::optional<double> value;
  Coverage coverage;
  std::vector<NodeId> witnesses;   ///< While it fires, the worst nodes.
  bool resolves_minority = false;  ///< The root knew of a minority's alert, and found it over.
  std::uint32_t incident = 0;      ///< Counts the times that it has begun to fire.
  std::uint64_t serial = 0;        ///< Grows with each change, and stays when the same is announced again.

  [[nodiscard]] bool fires() const { return state == State::kFiring || minority_fires; }

  static auto fields(auto& self) {
    return std::tie(self.state, self.minority_fires, self.reason, self.value, self.coverage, self.witnesses,
                    self.resolves_minority, self.incident, self.serial);
  }
};

inline constexpr std::string_view kWatchPrefix = "watch/";

std::string_view to_string(State state);
std::string_view to_string(Model::Origin origin);
std::string_view to_string(Algorithm algorithm);
/// Throws InputError.
Algorithm algorithm_named(std::string_view name);

}  // namespace hearsay
