#include "sim/simulation.hpp"

#include <cstring>

namespace hearsay::sim {
namespace {

constexpr std::uint16_t kPort = 7450;

std::size_t index_of(const Address& address) {
  std::size_t index = 0;
  for (const unsigned char byte : std::string_view(address.ip).substr(1)) index = (index * 256) + byte;
  return index;
}

}  // namespace

class Simulation::Machine final : public Context {
 public:
  Machine(Simulation& simulation, Host host)
      : simulation_(simulation), host_(host), random_(simulation.random_()) {}

  Time now() override { return simulation_.now_; }
  Random& random() override { return random_; }
  void send(const Address& to, std::string datagram) override {
    simulation_.transmit(host_, to, std::move(datagram));
  }
  void schedule(Time time) override {
    wake_at = time;
    simulation_.post(time, {.host = host_});
  }
  void notify(const Event& event) override { events.push_back(event); }

  NodeConfig config;
  Address address;
  std::vector<Host> seeds;
  Saved disk;
  std::optional<Node> node;
  Time wake_at = kNever;
  Time paused_until = kLongAgo;
  std::vector<Event> events;

 private:
  Simulation& simulation_;
  Host host_;
  Random random_;
};

Simulation::Simulation(std::uint64_t seed) : random_(seed) {}
Simulation::~Simulation() = default;

Address Simulation::new_address(Host host) {
  const std::size_t index = address_owners_.size();
  address_owners_.push_back(host);
  return {
      .ip = {10, static_cast<char>(index >> 16U), static_cast<char>(index >> 8U), static_cast<char>(index)},
      .port = kPort};
}

Host Simulation::add(NodeConfig config, std::vector<Host> seeds, Saved disk) {
  const Host host = hosts_.size();
  Machine& machine = *hosts_.emplace_back(std::make_unique<Machine>(*this, host));
  machine.config = std::move(config);
  if (machine.config.name.empty()) machine.config.name = "node-" + std::to_string(host);
  machine.config.must_join = !seeds.empty();
  machine.address = new_address(host);
  machine.seeds = std::move(seeds);
  machine.disk = std::move(disk);
  return host;
}

void Simulation::start(Host host) {
  Machine& machine = *hosts_[host];
  if (machine.node) return;
  machine.node.emplace(machine.config, machine.disk, machine);
  std::vector<Address> seeds;
  seeds.reserve(machine.seeds.size());
  for (const Host seed : machine.seeds) seeds.push_back(hosts_[seed]->address);
  call(host, [&](Node& node) { node.fleet().overlay.seeds.set(seeds); });
}

void Simulation::crash(Host host) {
  Machine& machine = *hosts_[host];
  if (!machine.node) return;
  const Traffic& traffic = machine.node->fleet().overlay.link.traffic();
  for (std::size_t i = 0; i < traffic.sent.size(); ++i) of_past_runs_.sent.at(i) += traffic.sent.at(i);
  machine.node.reset();
  machine.wake_at = kNever;
  machine.paused_until = kLongAgo;
  on_down(host);
}

void Simulation::stop(Host host) {
  Machine& machine = *hosts_[host];
  if (!machine.node) return;
  machine.node->stop(machine);
  after_call(host);
  crash(host);
}

void Simulation::pause(Host host, Duration length) { hosts_[host]->paused_until = now_ + length; }
void Simulation::move(Host host) { hosts_[host]->address = new_address(host); }
bool Simulation::is_up(Host host) const { return hosts_[host]->node.has_value(); }
bool Simulation::is_paused(Host host) const { return hosts_[host]->paused_until > now_; }
const Node& Simulation::node(Host host) const { return hosts_[host]->node.value(); }
const Address& Simulation::address(Host host) const { return hosts_[host]->address; }
NodeConfig& Simulation::config(Host host) { return hosts_[host]->config; }
Saved& Simulation::disk(Host host) { return hosts_[host]->disk; }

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
  Machine& machine = *hosts_[host];
  Node& node = machine.node.value();
  node.call(machine, [&] { action(node); });
  after_call(host);
}

void Simulation::after_call(Host host) {
  Machine& machine = *hosts_[host];
  if (auto saved = machine.node.value().take_unsaved()) machine.disk = std::move(*saved);
  for (const Event& event : std::exchange(machine.events, {})) {
    on_event(host, event);
    if (event.kind == Event::Kind::kFatal) crash(host);
  }
}

void Simulation::transmit(Host from, const Address& to, std::string datagram) {
  if (to.ip.size() != 4 || index_of(to) >= address_owners_.size()) return;
  const Host target = address_owners_[index_of(to)];
  if (hosts_[target]->address != to || (network.is_cut && network.is_cut(from, target))) return;
  if (network.loss > 0 && random_.chance(network.loss)) return;
  const auto arrival = [&] {
    return now_ + network.delay(from, target) +
           (network.jitter > 0s ? random_.between(0s, network.jitter) : 0s);
  };
  if (network.duplication > 0 && random_.chance(network.duplication)) {
    post(arrival(), {.host = target, .from = hosts_[from]->address, .datagram = datagram});
  }
  post(arrival(), {.host = target, .from = hosts_[from]->address, .datagram = std::move(datagram)});
}

void Simulation::at(Time time, std::function<void()> action) { post(time, {.action = std::move(action)}); }

void Simulation::post(Time time, Task task) {
  if (free_tasks_.empty()) {
    free_tasks_.push_back(tasks_.size());
    tasks_.emplace_back();
  }
  tasks_[free_tasks_.back()] = std::move(task);
  queue_.push({.time = std::max(time, now_), .order = ++posted_, .task = free_tasks_.back()});
  free_tasks_.pop_back();
}

void Simulation::perform(Task task) {
  if (task.action) {
    task.action();
    return;
  }
  Machine& machine = *hosts_[task.host];
  if (!machine.node) return;
  if (machine.paused_until > now_) {
    post(machine.paused_until, std::move(task));
    return;
  }
  if (!task.datagram.empty()) {
    trace_ = hash_of(task.datagram, Hash{bits(trace_) + now_.time_since_epoch().count() + task.host});
    machine.node->receive(machine, task.from, task.datagram);
  } else if (machine.wake_at <= now_) {
    machine.wake_at = kNever;
    machine.node->wake(machine);
  }
  after_call(task.host);
}

void Simulation::run_until(Time time) {
  while (!queue_.empty() && queue_.top().time <= time) {
    const Appointment next = queue_.top();
    queue_.pop();
    now_ = next.time;
    free_tasks_.push_back(next.task);
    perform(std::move(tasks_[next.task]));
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
