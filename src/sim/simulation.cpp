#include "sim/simulation.hpp"

#include <cstring>

namespace hearsay::sim {
namespace {

constexpr std::uint16_t kPort = 7450;

// In place of an address's owner once it has moved, and of a task for a wake.
constexpr std::uint32_t kNone = ~0U;

std::size_t number_of(const Address& address) {
  std::size_t number = 0;
  for (const unsigned char byte : address.ip.bytes().substr(1)) number = (number * 256) + byte;
  return number;
}

Address address_numbered(std::uint32_t number) {
  const std::array<char, 4> bytes{10, static_cast<char>(number >> 16U), static_cast<char>(number >> 8U),
                                  static_cast<char>(number)};
  return {.ip = Ip({bytes.data(), bytes.size()}), .port = kPort};
}

}  // namespace

class Simulation::Machine final : public Context {
 public:
  Machine(Simulation& owner, Host number)
      : simulation(owner),
        host(static_cast<std::uint32_t>(number)),
        address(owner.new_address(number)),
        stream(owner.random_()) {}

  Time now() override { return simulation.now_ + clock_ahead; }
  Random& random() override { return stream; }
  void send(const Address& to, std::string datagram) override {
    simulation.transmit(*this, to, std::move(datagram));
  }
  void schedule(Time time) override {
    wake_at = std::max(time - clock_ahead, simulation.now_);
    simulation.agenda_.post(wake_at, host, kNone);
  }
  void notify(const Event& event) override { simulation.events_.push_back(event); }

  Simulation& simulation;
  std::uint32_t host;
  std::uint32_t address;
  Random stream;
  Duration clock_ahead{};
  Time wake_at = kNever;
  Time paused_until = kLongAgo;
};

struct Simulation::Install {
  std::shared_ptr<const NodeConfig> config;
  std::vector<Host> seeds;
  std::unique_ptr<Saved> disk;
};

Simulation::Simulation(std::uint64_t seed) : random_(seed) {}
Simulation::~Simulation() = default;

std::uint32_t Simulation::new_address(Host host) {
  address_owners_.push_back(static_cast<std::uint32_t>(host));
  return static_cast<std::uint32_t>(address_owners_.size() - 1);
}

Host Simulation::add(NodeConfig config, std::vector<Host> seeds, Saved disk) {
  return add_alike(std::make_shared<NodeConfig>(std::move(config)), std::move(seeds), std::move(disk));
}

Host Simulation::add_alike(std::shared_ptr<const NodeConfig> config, std::vector<Host> seeds, Saved disk) {
  const Host host = size();
  hosts_.emplace_back(std::make_unique<Machine>(*this, host));
  installs_.emplace_back(std::move(config), std::move(seeds), std::make_unique<Saved>(std::move(disk)));
  return host;
}

NodeConfig Simulation::config(Host host) const {
  NodeConfig config = *installs_[host].config;
  if (config.name.empty()) config.name = "node-" + std::to_string(host);
  config.must_join = config.must_join || !installs_[host].seeds.empty();
  return config;
}

void Simulation::start(Host host, std::span<const Acquaintance> acquaintances) {
  if (is_up(host)) return;
  Install& install = installs_[host];
  hosts_[host].node =
      std::make_unique<Node>(config(host), *install.disk, *hosts_[host].machine, acquaintances);
  if (!keeps_disks) install.disk.reset();
  std::vector<Address> seeds;
  seeds.reserve(install.seeds.size());
  for (const Host seed : install.seeds) seeds.push_back(address(seed));
  call(host, [&](Node& node) { node.fleet().overlay.seeds.set(seeds); });
  on_up(host);
}

void Simulation::configure(Host host, NodeConfig config) {
  installs_[host].config = std::make_shared<NodeConfig>(std::move(config));
}

void Simulation::crash(Host host) {
  auto& [machine, node] = hosts_[host];
  if (!node) return;
  const Traffic& traffic = node->fleet().overlay.link.traffic();
  for (std::size_t i = 0; i < traffic.sent.size(); ++i) of_past_runs_.sent.at(i) += traffic.sent.at(i);
  node.reset();
  machine->wake_at = kNever;
  machine->paused_until = kLongAgo;
  on_down(host);
}

void Simulation::stop(Host host) {
  if (!is_up(host)) return;
  hosts_[host].node->stop(*hosts_[host].machine);
  after_call(host);
  crash(host);
}

void Simulation::pause(Host host, Duration length) { hosts_[host].machine->paused_until = now_ + length; }

void Simulation::jump_clock(Host host, Duration by) {
  Machine& machine = *hosts_[host].machine;
  machine.clock_ahead += by;
  if (is_up(host)) machine.schedule(machine.now());
}

void Simulation::move(Host host) {
  const std::uint32_t old = std::exchange(hosts_[host].machine->address, new_address(host));
  address_owners_[old] = kNone;
}

Time Simulation::now(Host host) const { return hosts_[host].machine->now(); }
bool Simulation::is_up(Host host) const { return hosts_[host].node != nullptr; }
bool Simulation::is_paused(Host host) const { return hosts_[host].machine->paused_until > now_; }

Node& Simulation::running(Host host) const {
  if (!is_up(host)) throw std::logic_error("a host that is down has no node");
  return *hosts_[host].node;
}

Address Simulation::address(Host host) const { return address_numbered(hosts_[host].machine->address); }
Saved& Simulation::disk(Host host) { return *installs_[host].disk; }

std::vector<Host> Simulation::hosts_up() const {
  std::vector<Host> up;
  for (Host host = 0; host < size(); ++host) {
    if (is_up(host)) up.push_back(host);
  }
  return up;
}

Usage Simulation::sent(wire::Purpose purpose) const {
  Usage total = of_past_runs_.of(purpose);
  for (const Host host : hosts_up()) total += node(host).fleet().overlay.link.traffic().of(purpose);
  return total;
}

Usage Simulation::sent() const {
  Usage total = of_past_runs_.total();
  for (const Host host : hosts_up()) total += node(host).fleet().overlay.link.traffic().total();
  return total;
}

void Simulation::call(Host host, const std::function<void(Node&)>& action) {
  Node& node = running(host);
  node.call(*hosts_[host].machine, [&] { action(node); });
  after_call(host);
}

void Simulation::after_call(Host host) {
  if (keeps_disks) {
    if (auto saved = running(host).take_unsaved()) disk(host) = std::move(*saved);
  }
  if (events_.empty()) return;
  for (const Event& event : std::exchange(events_, {})) {
    on_event(host, event);
    if (event.kind == Event::Kind::kFatal) crash(host);
  }
}

void Simulation::transmit(const Machine& from, const Address& to, std::string datagram) {
  if (to.ip.bytes().size() != 4 || number_of(to) >= address_owners_.size()) return;
  const Host target = address_owners_[number_of(to)];
  if (target == kNone || (network.is_cut && network.is_cut(from.host, target))) return;
  if (network.loss > 0 && random_.chance(network.loss)) return;
  const auto arrival = [&] {
    return now_ + network.delay(from.host, target) +
           (network.jitter > 0s ? random_.between(0s, network.jitter) : 0s);
  };
  if (network.duplication > 0 && random_.chance(network.duplication))
    post(arrival(), target, {.from = from.address, .datagram = datagram});
  post(arrival(), target, {.from = from.address, .datagram = std::move(datagram)});
}

void Simulation::at(Time time, std::function<void()> action) {
  post(time, kNone, {.action = std::move(action)});
}

void Simulation::post(Time time, Host host, Task task) {
  if (free_tasks_.empty()) {
    free_tasks_.push_back(static_cast<std::uint32_t>(tasks_.size()));
    tasks_.emplace_back();
  }
  tasks_[free_tasks_.back()] = std::move(task);
  agenda_.post(std::max(time, now_), static_cast<std::uint32_t>(host), free_tasks_.back());
  free_tasks_.pop_back();
}

void Simulation::perform(const Agenda::Entry& entry) {
  Machine* machine = entry.host == kNone ? nullptr : hosts_[entry.host].machine.get();
  if (machine != nullptr && machine->paused_until > now_) {
    agenda_.post(machine->paused_until, entry.host, entry.task);
    return;
  }
  if (entry.task == kNone) {
    if (machine == nullptr || machine->wake_at > now_) return;
    machine->wake_at = kNever;
    running(entry.host).wake(*machine);
    after_call(entry.host);
    return;
  }
  const Task task = std::exchange(tasks_[entry.task], {});
  free_tasks_.push_back(entry.task);
  if (machine == nullptr) {
    task.action();
  } else if (!is_up(entry.host)) {
    ++undelivered_;
  } else {
    trace_ = hash_of(task.datagram, Hash{bits(trace_) + now_.time_since_epoch().count() + entry.host});
    running(entry.host).receive(*machine, address_numbered(task.from), task.datagram);
    after_call(entry.host);
  }
}

// A large fleet waits on memory, not on the processor, so each event's memory is fetched in steps before its
// turn.
void Simulation::look_ahead() const {
  constexpr std::size_t kPlacesPerStep = 2;
  if (const Agenda::Entry* far = agenda_.ahead(4 * kPlacesPerStep); far != nullptr && far->host != kNone) {
    prefetch(&hosts_[far->host]);
    if (far->task != kNone) prefetch(&tasks_[far->task], sizeof(Task));
  }
  for (int step = 0; step < 3; ++step) {
    const Agenda::Entry* next = agenda_.ahead((3 - step) * kPlacesPerStep);
    if (next == nullptr || next->host == kNone) continue;
    const auto& [machine, node] = hosts_[next->host];
    const std::string_view datagram = next->task == kNone ? std::string_view() : tasks_[next->task].datagram;
    if (step == 0) {
      prefetch(machine.get(), sizeof(Machine));
      prefetch(datagram);
    }
    if (node) node->prefetch(step, datagram);
  }
}

void Simulation::run_until(Time time) {
  for (Agenda::Entry next; agenda_.take(time, next);) {
    now_ = next.time;
    look_ahead();
    perform(next);
  }
  now_ = std::max(now_, time);
}

bool Simulation::run_until(const std::function<bool()>& condition, Duration limit, Duration step) {
  const Time deadline = now_ + limit;
  while (!condition()) {
    if (now_ >= deadline) return false;
    run_for(step);
  }
  return true;
}

}  // namespace hearsay::sim
