#include "agent/agent.hpp"

#include "agent/asio.hpp"

#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>

#include "agent/alerts/pager.hpp"
#include "agent/api/cache.hpp"
#include "agent/api/unloader.hpp"
#include "agent/http/server.hpp"
#include "agent/service_manager.hpp"
#include "agent/statsd/server.hpp"
#include "agent/transport/transport.hpp"

namespace hearsay {
namespace {

using Clock = std::chrono::steady_clock;

// Long polls return this often, so that proxies keep them open, and a failed write is tried again.
constexpr Duration kHousekeeping = 10s;
// Time for the reply to `leave` to go out.
constexpr Duration kLinger = 100ms;

constexpr const char* kStateFile = "state";

class Agent final : public Context, public api::Host {
 public:
  Agent(AgentConfig config, std::function<AgentConfig()> read_config)
      : config_(std::move(config)),
        read_config_(std::move(read_config)),
        transport_(config_.nats.servers.empty() ? make_udp_transport(loop_, config_)
                                                : make_nats_transport(loop_, config_)),
        server_(loop_, config_.http,
                {.screen = [this](const http::Request& request) { return api::screen(request, config_); },
                 .handle =
                     [this](http::Request request, const http::Respond& respond) {
                       // A client that sends and then asks should find what it sent.
                       take_statsd();
                       api::handle(*this, std::move(request), respond);
                     }}),
        state_dir_(config_.state_dir),
        pager_(loop_, *this, *this, state_dir_),
        node_(config_.node_config(transport_->address()),
              state_dir_.load<Saved>(
                  kStateFile,
                  "the agent then joins as a new node and gets its rules and models from the fleet"),
              *this) {
    if (config_.statsd)
      statsd_.emplace(loop_, *config_.statsd, config_.statsd_dialect, *this, [this] { take_statsd(); });
    // An incarnation that is not on the disk could be used twice.
    state_dir_.store(kStateFile, node_.saved());
    std::ignore = node_.take_unsaved();
  }

  void run(const std::vector<std::string>& warnings,
           const std::function<void(const Listening&)>& on_listening) {
    transport_->start(
        {.receive =
             [this](const Address& from, std::string_view datagram) {
               if (stopped_) return;
               node_.receive(*this, from, datagram);
               commit();
             },
         .seeds =
             [this](const std::vector<Address>& seeds) {
               call([&](Node& node) { node.fleet().overlay.seeds.set(seeds); });
             },
         .found_fleet = [this] { call([](Node& node) { node.fleet().overlay.seeds.mark_joined(); }); },
         .notify = [this](const Event& event) { call([&](Node& /*node*/) { notify(event); }); }});
    await_signal();
    keep_house();
    notify({.kind = Event::Kind::kAgent,
            .subject = config_.node.name,
            .state = "listening",
            .detail = fmt::format(
                "peers on {}{}, web page and API at {}://{}{}, state in {}", to_string(transport_->address()),
                config_.node.key ? "" : " with no key", config_.tls_key_file.empty() ? "http" : "https",
                to_string(server_.address()), statsd_ ? ", StatsD on " + to_string(statsd_->address()) : "",
                config_.state_dir)});
    configure(warnings);
    on_listening({config_.node.name, transport_->address(), server_.address(),
                  statsd_ ? std::optional(statsd_->address()) : std::nullopt});
    tell_service_manager("READY=1");
    loop_.run();
    if (!fatal_.empty()) throw Failure(fatal_);
  }

  Time now() override { return Time(std::chrono::duration_cast<Duration>(Clock::now().time_since_epoch())); }
  Random& random() override { return random_; }

  void send(const Address& to, std::string datagram) override {
    after_commit([this, to, datagram = std::move(datagram)] { transport_->send(to, datagram); });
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
    if (event.kind != Event::Kind::kMember) pager_.review_soon();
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
  void defer(std::function<void()> action) override { post(loop_, std::move(action)); }
  api::Cache& cache() override { return cache_; }
  api::Unloader& unloader() override { return unloader_; }
  [[nodiscard]] Json alerting() const override { return pager_.status(); }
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
      tell_service_manager("STOPPING=1");
      node_.stop(*this);
      notify({.kind = Event::Kind::kAgent, .subject = config_.node.name, .state = "stopped"});
      commit();
      halt();
    });
  }

 private:
  // Puts into force the settings that can change.
  void configure(const std::vector<std::string>& warnings) {
    server_.set_tls(config_.tls_key_file.empty()
                        ? nullptr
                        : http::tls_for_server(config_.tls_certificate_file, config_.tls_key_file));
    transport_->join(config_.join);
    pager_.configure();
    for (const std::string& warning : warnings)
      notify({.kind = Event::Kind::kProblem, .subject = "config", .state = "warning", .detail = warning});
    commit();
  }

  void reload() {
    try {
      const AgentConfig fresh = read_config_();
      check_config(fresh);
      AgentConfig next = config_;
      std::vector<std::string> stuck = next.reload(fresh);
      if (fresh.node.key && config_.node.key &&
          node_.fleet().keyring.ring().find(fresh.node.key->fingerprint()) == nullptr &&
          fresh.node.key->bytes != config_.node.key->bytes) {
        stuck.emplace_back("the key");
      }
      std::vector<std::string> warnings = check_config(next);
      if (!stuck.empty()) warnings.push_back(join(stuck) + " will change only with a restart");
      config_ = std::move(next);
      configure(warnings);
      notify({.kind = Event::Kind::kAgent, .subject = config_.node.name, .state = "reloaded"});
    } catch (const InputError& error) {
      notify({.kind = Event::Kind::kProblem,
              .subject = "config",
              .state = "not_reloaded",
              .detail = std::string(error.what()) + "; the old settings stay in force"});
    }
    commit();
  }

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
      state_dir_.store(kStateFile, saved);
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
    tell_service_manager("WATCHDOG=1");
    house_timer_.expires_after(kHousekeeping);
    house_timer_.async_wait([this](const ErrorCode& cancelled) {
      if (!cancelled) keep_house();
    });
  }

  void await_signal() {
    signals_.async_wait([this](const ErrorCode& cancelled, int signal) {
      if (cancelled || stopped_) return;
      if (signal == SIGHUP) {
        await_signal();
        reload();
      } else if (config_.leave_on_stop && node_.fleet().overlay.seeds.joined()) {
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

  AgentConfig config_;
  std::function<AgentConfig()> read_config_;
  asio::io_context loop_{1};
  asio::signal_set signals_{loop_, SIGINT, SIGTERM, SIGHUP};
  asio::steady_timer wake_timer_{loop_};
  asio::steady_timer house_timer_{loop_};
  std::unique_ptr<Transport> transport_;
  http::Server server_;
  StateDir state_dir_;
  EventLog events_;
  Random random_{fresh_seed()};
  std::vector<std::function<void()>> held_back_;
  std::string storage_error_;
  std::string fatal_;
  bool stopped_ = false;
  api::Cache cache_{*this, *this};
  alerts::Pager pager_;
  Node node_;
  ingest::OtlpReceiver otlp_{
      static_cast<std::uint64_t>(std::chrono::system_clock::now().time_since_epoch() / 1ns)};
  std::optional<ingest::StatsdServer> statsd_;
  api::Unloader unloader_{*this};
};

}  // namespace

void run_agent(const std::function<AgentConfig()>& read_config,
               const std::function<void(const Listening&)>& on_listening) {
  const AgentConfig config = read_config();
  const std::vector<std::string> warnings = check_config(config);
  // A log reader that goes away must not take the agent with it.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  Agent(config, read_config).run(warnings, on_listening);
}

}  // namespace hearsay
