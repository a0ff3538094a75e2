#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <queue>
#include <vector>

#include "node/node.hpp"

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
  void start(Host host);
  /// Loses all but the disk.
  void crash(Host host);
  void stop(Host host);
  void pause(Host host, Duration length);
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
  [[nodiscard]] std::size_t size() const { return hosts_.size(); }
  [[nodiscard]] bool is_up(Host host) const;
  [[nodiscard]] bool is_paused(Host host) const;
  [[nodiscard]] std::vector<Host> hosts_up() const;
  [[nodiscard]] const Node& node(Host host) const;
  [[nodiscard]] const Address& address(Host host) const;
  NodeConfig& config(Host host);
  Saved& disk(Host host);
  /// By all nodes, in all their runs.
  [[nodiscard]] Usage sent(wire::Purpose purpose) const;
  [[nodiscard]] Usage sent() const;
  /// All that watches have caused, confirmations and refits included.
  [[nodiscard]] Usage sent_for_watches() const {
    return sent(wire::Purpose::kWatch) += sent(wire::Purpose::kAlert);
  }
  /// Covers every datagram delivered, and when.
  [[nodiscard]] Hash trace_hash() const { return trace_; }
  Random& random() { return random_; }

  Network network;
  Signal<Host, const Event&> on_event;
  Signal<Host> on_down;

 private:
  class Machine;

  struct Task {
    Host host = 0;
    Address from;
    std::string datagram;  ///< Empty for a wake or an action.
    std::function<void()> action;
  };

  struct Appointment {
    Time time;
    std::uint64_t order = 0;
    std::size_t task = 0;

    bool operator>(const Appointment& other) const {
      return std::tie(time, order) > std::tie(other.time, other.order);
    }
  };

  Address new_address(Host host);
  void post(Time time, Task task);
  void transmit(Host from, const Address& to, std::string datagram);
  void perform(Task task);
  void after_call(Host host);

  Random random_;
  Time now_;
  std::vector<std::unique_ptr<Machine>> hosts_;
  std::vector<Host> address_owners_;
  std::priority_queue<Appointment, std::vector<Appointment>, std::greater<>> queue_;
  std::vector<Task> tasks_;
  std::vector<std::size_t> free_tasks_;
  std::uint64_t posted_ = 0;
  Traffic of_past_runs_;
  Hash trace_{};
};

}  // namespace hearsay::sim
