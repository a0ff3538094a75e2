#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "node/node.hpp"
#include "sim/agenda.hpp"

namespace hearsay::sim {

/// A machine in the simulation, numbered from 0.
using Host = std::size_t;

/// May be changed while the simulation runs.
struct Network {
  std::function<Duration(Host from, Host to)> delay = [](Host, Host) { return Duration(1ms); };
  Duration jitter{};  ///< Up to this much more for each datagram, which reorders them.
  double loss = 0;
  double duplication = 0;
  std::function<bool(Host from, Host to)> is_cut;
};

/// Runs real nodes on a simulated clock, network and disk. The seed decides everything.
class Simulation : Pinned {
 public:
  explicit Simulation(std::uint64_t seed);
  ~Simulation();

  /// The host is down until started. `disk` can fix its id, or clone another host's.
  Host add(NodeConfig config, std::vector<Host> seeds, Saved disk = {});
  /// The same, with a config that many hosts share.
  Host add_alike(std::shared_ptr<const NodeConfig> config, std::vector<Host> seeds, Saved disk = {});
  void start(Host host, std::span<const Acquaintance> acquaintances = {});
  /// For its next start.
  void configure(Host host, NodeConfig config);
  /// Loses all but the disk.
  void crash(Host host);
  void stop(Host host);
  void pause(Host host, Duration length);
  /// The host's monotonic clock leaps ahead.
  void jump_clock(Host host, Duration by);
  /// Gives the host a new address, as a modem that reconnects does.
  void move(Host host);

  /// Lets `action` use a running node.
  void call(Host host, const std::function<void(Node&)>& action);
  void at(Time time, std::function<void()> action);
  void run_until(Time time);
  void run_for(Duration length) { run_until(now_ + length); }
  /// Stops early once the condition holds, looking every `step`. Says whether it does.
  bool run_until(const std::function<bool()>& condition, Duration limit, Duration step = 100ms);

  [[nodiscard]] Time now() const { return now_; }
  /// By the host's own clock.
  [[nodiscard]] Time now(Host host) const;
  [[nodiscard]] std::size_t size() const { return hosts_.size(); }
  [[nodiscard]] bool is_up(Host host) const;
  [[nodiscard]] bool is_paused(Host host) const;
  [[nodiscard]] std::vector<Host> hosts_up() const;
  [[nodiscard]] const Node& node(Host host) const { return running(host); }
  [[nodiscard]] Address address(Host host) const;
  [[nodiscard]] NodeConfig config(Host host) const;
  Saved& disk(Host host);
  /// By all nodes, in all their runs.
  [[nodiscard]] Usage sent(wire::Purpose purpose) const;
  [[nodiscard]] Usage sent() const;
  /// All that watches have caused, confirmations and refits included.
  [[nodiscard]] Usage sent_for_watches() const {
    return sent(wire::Purpose::kWatch) += sent(wire::Purpose::kAlert);
  }
  /// Datagrams that found their host down.
  [[nodiscard]] std::uint64_t undelivered() const { return undelivered_; }
  /// Covers every datagram delivered, and when.
  [[nodiscard]] Hash trace_hash() const { return trace_; }
  Random& random() { return random_; }

  Network network;
  bool keeps_disks = true;  ///< A run in which no host restarts can save their memory.
  Signal<Host, const Event&> on_event;
  Signal<Host> on_up;
  Signal<Host> on_down;

 private:
  class Machine;
  struct Install;

  struct Running {
    std::unique_ptr<Machine> machine;
    std::unique_ptr<Node> node;
  };

  struct Task {
    std::uint32_t from = 0;  ///< The number of an address.
    std::string datagram;    ///< Empty for an action.
    std::function<void()> action;
  };

  [[nodiscard]] Node& running(Host host) const;
  std::uint32_t new_address(Host host);
  void post(Time time, Host host, Task task);
  void transmit(const Machine& from, const Address& to, std::string datagram);
  void perform(const Agenda::Entry& entry);
  void look_ahead() const;
  void after_call(Host host);

  Random random_;
  Time now_;
  std::vector<Running> hosts_;
  std::vector<Install> installs_;  // Apart, since no event reads them.
  std::vector<std::uint32_t> address_owners_;
  Agenda agenda_;
  std::vector<Task> tasks_;
  std::vector<std::uint32_t> free_tasks_;
  std::vector<Event> events_;  // Of the call in hand.
  std::uint64_t undelivered_ = 0;
  Traffic of_past_runs_;
  Hash trace_{};
};

}  // namespace hearsay::sim
