#include "agent/agent.hpp"

#include "agent/udp.hpp"

#include <boost/asio/signal_set.hpp>
#include <random>

#include "agent/api/api.hpp"
#include "agent/http/server.hpp"
#include "agent/ingest/statsd_server.hpp"
#include "agent/state_dir.hpp"

namespace hearsay {
namespace {

using Clock = std::chrono::steady_clock;

// Long polls return this often, so that proxies keep them open, and a failed write is tried again.
constexpr Duration kHousekeeping = 10s;
// Time for the reply to `leave` to go out.
constexpr Duration kLinger = 100ms;

std::uint64_t fresh_seed() {
  std::random_device device;
  return (std::uint64_t{device()} << 32U) | device();
}

HostPort peer_address(const AgentConfig& config) {
  return config.bind.value_or(HostPort{config.node.key ? "0.0.0.0" : "127.0.0.1", kDefaultPeerPort});
}

NodeConfig node_config(const AgentConfig& config, const Address& address) {
  NodeConfig node = config.node;
  node.address = address;
  node.must_join = !config.join.empty();
  for (wire::QuantileQuery query : config.gossiped) {
    query.window = config.gossip_window;
    StreamDesk::check(query);
    node.gossiped.emplace_back(std::move(query));
  }
  return node;
}

class Agent final : public Context, public api::Host {
 public:
  explicit Agent(const AgentConfig& config)
      : config_(config),
        transport_(loop_, peer_address(config), config.node.key.has_value()),
        server_(
            loop_, config.http, !config.token.empty(),
            {.screen = [this](const http::Request& request) { return api::screen(request, config_.token); },
             .handle =
                 [this](const http::Request& request, const http::Respond& respond) {
                   // A client that sends and then asks should find what it sent.
                   take_statsd();
                   api::handle(*this, request, respond);
                 }}),
        state_dir_(config.state_dir),
        node_(node_config(config, transport_.address()), state_dir_.load(), *this) {
    if (config.statsd)
      statsd_.emplace(loop_, *config.statsd, config.statsd_dialect, *this, [this] { take_statsd(); });
    // An incarnation that is not on the disk could be used twice.
    state_dir_.store(node_.saved());
    std::ignore = node_.take_unsaved();
  }

  void run(const std::function<void(const Listening&)>& on_listening) {
    transport_.start([this](const Address& from, std::string_view datagram) {
      if (stopped_) return;
      node_.receive(*this, from, datagram);
      commit();
    });
    seeds_.start(
        [this](const std::vector<Address>& seeds) {
          call([&](Node& node) { node.fleet().overlay.seeds.set(seeds); });
        },
        [this](const Event& event) { notify(event); });
    await_signal();
    keep_house();
    notify({.kind = Event::Kind::kAgent,
            .subject = config_.node.name,
            .state = "listening",
            .detail = fmt::format("peers on {}{}, HTTP on {}{}, state in {}", to_string(transport_.address()),
                                  config_.node.key ? "" : " with no key", to_string(server_.address()),
                                  statsd_ ? ", StatsD on " + to_string(statsd_->address()) : "",
                                  config_.state_dir)});
    commit();
    on_listening({transport_.address(), server_.address(), statsd_ ? statsd_->address() : Address()});
    loop_.run();
    if (!fatal_.empty()) throw Failure(fatal_);
  }

  Time now() override { return Time(std::chrono::duration_cast<Duration>(Clock::now().time_since_epoch())); }
  Random& random() override { return random_; }

  void send(const Address& to, std::string datagram) override {
    after_commit([this, to, datagram = std::move(datagram)] { transport_.send(to, datagram); });
  }

  void schedule(Time time) override {
    wake_timer_.expires_at(Clock::time_point(time.time_since_epoch()));
    wake_timer_.async_wait([this](const ErrorCode& cancelled) {
      if (cancelled || stopped_) return;
      node_.wake(*this);
      commit();
    });
  }

  void notify(const Event& event) override {
    events_.record(event);
    after_commit([this] { events_.wake_waiters(); });
    if (event.kind != Event::Kind::kFatal) return;
    fatal_ = event.detail;
    halt();
  }

  void call(const std::function<void(Node&)>& action) override {
    if (stopped_) return;
    node_.call(*this, [&] { action(node_); });
    commit();
  }

  void after_commit(std::function<void()> action) override { held_back_.push_back(std::move(action)); }
  EventLog& events() override { return events_; }
  ingest::OtlpReceiver& otlp() override { return otlp_; }
  [[nodiscard]] std::optional<std::pair<Address, ingest::Tallies>> statsd() const override {
    return statsd_ ? std::optional(std::pair(statsd_->address(), statsd_->tallies())) : std::nullopt;
  }
  [[nodiscard]] const AgentConfig& config() const override { return config_; }
  [[nodiscard]] const std::string& storage_error() const override { return storage_error_; }
  [[nodiscard]] bool is_stopping() const override { return stopped_; }

  void stop() override {
    post(loop_, [this] {
      if (stopped_) return;
      node_.stop(*this);
      notify({.kind = Event::Kind::kAgent, .subject = config_.node.name, .state = "stopped"});
      commit();
      halt();
    });
  }

 private:
  void take_statsd() {
    if (statsd_) call([this](Node& node) { statsd_->deliver(node.intake()); });
  }

  // Nothing leaves this process until what it implies is on the disk.
  void commit() {
    if (const auto saved = node_.take_unsaved()) store(*saved);
    for (const auto& action : std::exchange(held_back_, {})) action();
  }

  // A full disk must not silence the fleet's alerts, so the agent goes on and says so.
  void store(const Saved& saved) {
    try {
      state_dir_.store(saved);
      storage_error_.clear();
    } catch (const Failure& failure) {
      if (!std::exchange(storage_error_, failure.what()).empty()) return;
      notify({.kind = Event::Kind::kProblem,
              .subject = config_.state_dir,
              .state = "not_saved",
              .detail = storage_error_});
    }
  }

  void keep_house() {
    if (!storage_error_.empty()) store(node_.saved());
    events_.wake_waiters();
    house_timer_.expires_after(kHousekeeping);
    house_timer_.async_wait([this](const ErrorCode& cancelled) {
      if (!cancelled) keep_house();
    });
  }

  void await_signal() {
    signals_.async_wait([this](const ErrorCode& cancelled, int /*signal*/) {
      if (cancelled) return;
      if (config_.leave_on_stop && node_.fleet().overlay.seeds.joined()) {
        call([this](Node& node) { node.members().leave([this] { stop(); }); });
      } else {
        stop();
      }
    });
  }

  void halt() {
    stopped_ = true;
    house_timer_.expires_after(kLinger);
    house_timer_.async_wait([this](const ErrorCode& /*cancelled*/) { loop_.stop(); });
  }

  const AgentConfig& config_;
  asio::io_context loop_{1};
  asio::signal_set signals_{loop_, SIGINT, SIGTERM};
  asio::steady_timer wake_timer_{loop_};
  asio::steady_timer house_timer_{loop_};
  UdpTransport transport_;
  SeedResolver seeds_{loop_, transport_, config_.join};
  http::Server server_;
  StateDir state_dir_;
  EventLog events_;
  Random random_{fresh_seed()};
  std::vector<std::function<void()>> held_back_;
  std::string storage_error_;
  std::string fatal_;
  bool stopped_ = false;
  Node node_;
  ingest::OtlpReceiver otlp_{
      static_cast<std::uint64_t>(std::chrono::system_clock::now().time_since_epoch() / 1ns)};
  std::optional<ingest::StatsdServer> statsd_;
};

}  // namespace

void run_agent(const AgentConfig& config, const std::function<void(const Listening&)>& on_listening) {
  if (config.state_dir.empty()) throw InputError("give a folder for this agent's state with --state-dir");
  // A log reader that goes away must not take the agent with it.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  Agent(config).run(on_listening);
}

}  // namespace hearsay
