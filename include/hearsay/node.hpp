#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hearsay/error.hpp"
#include "hearsay/histogram.hpp"

namespace hearsay {

/// A member of a fleet inside your own program, over your own transport. It does no I/O and starts no thread.
/// Use it from one thread, and do not call it from its own callbacks.
class EmbeddedNode {
 public:
  /// Your name for a place that datagrams can be sent to.
  using Endpoint = std::uint64_t;
  /// Since any fixed moment, by a clock that never goes back.
  using Instant = std::chrono::microseconds;

  struct Settings {
    std::string name;
    std::map<std::string, std::string> labels;
    Endpoint endpoint = 0;
    std::vector<Endpoint> seeds;  ///< With none, it founds a fleet.
    std::string key;  ///< As `hearsay keygen` prints it. Without one, datagrams are not protected.
    std::string profile = "lan";
    std::string state;  ///< What `store` was last given, if this node has run before.
  };

  struct Callbacks {
    std::function<Instant()> now;
    /// At most 1,200 bytes. It may be lost, repeated or overtaken.
    std::function<void(Endpoint to, std::string_view datagram)> send;
    /// Optional. Make it durable before returning. Without it, each run is a new member.
    std::function<void(std::string_view state)> store;
    /// Optional. The group is empty for a watch with no `by`.
    std::function<void(const std::string& watch, const std::string& group, const std::string& state)>
        on_state;
  };

  struct Watch {
    std::string rule;
    std::chrono::seconds window{300};
    std::uint64_t rows = 0;  ///< If not 0, the last so many rows on each node, which expire after `window`.
    std::chrono::seconds pending_for{10};
    std::string by;
    bool refit = false;
  };

  struct Reach {
    std::uint64_t nodes = 0;
    std::uint64_t expected = 0;
  };

  /// `error` is empty unless the fleet could not answer.
  template <class T>
  using Answer = std::function<void(const T& value, Reach reach, const std::string& error)>;

  /// Throws InputError.
  EmbeddedNode(const Settings& settings, Callbacks callbacks);
  EmbeddedNode(const EmbeddedNode&) = delete;
  EmbeddedNode& operator=(const EmbeddedNode&) = delete;
  ~EmbeddedNode();

  // These two throw Failure if another node has this one's state, and so its id.
  void receive(Endpoint from, std::string_view datagram);
  void wake();
  /// When to call `wake`. Any call may bring it forward.
  [[nodiscard]] Instant next_wake() const;

  // These throw InputError, and edits throw Failure until the node has joined.
  void add_row(const std::string& stream, const std::map<std::string, double>& numbers,
               const std::map<std::string, std::string>& labels = {});
  /// Column by column, all of one length. This is several times as fast.
  void add_rows(const std::string& stream, const std::map<std::string, std::vector<double>>& numbers,
                const std::map<std::string, std::vector<std::string>>& labels = {});
  void add_watch(const std::string& name, const Watch& watch);
  void remove_watch(const std::string& name);
  /// "ok", "pending", "firing" or "unknown", from memory.
  [[nodiscard]] std::string state(const std::string& watch) const;
  /// Asks the fleet for the rule's statistic.
  void value(const std::string& watch, const Answer<std::optional<double>>& answer);
  /// Asks the fleet for a column's values, from which come quantiles and histograms.
  void values(const std::string& stream, const std::string& column, std::chrono::seconds window,
              const Answer<ExponentialHistogram>& answer);
  [[nodiscard]] Reach reach() const;

 private:
  class Driver;
  std::unique_ptr<Driver> driver_;
};

}  // namespace hearsay
