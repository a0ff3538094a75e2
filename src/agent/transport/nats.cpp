#include "agent/asio.hpp"

#include <nats/nats.h>

#include <atomic>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <charconv>
#include <future>

#include "agent/transport/transport.hpp"

// Each run of a node draws an inbox, and a datagram's subject is PREFIX.TO.FROM. A knock goes to a queue
// group, so the broker hands it to one random member.
namespace hearsay {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::uint64_t kAnyone = ~std::uint64_t{0};
constexpr std::size_t kMostWaiting = 10'000;
constexpr Duration kLookEvery = 500ms;

template <class T, void (*Destroy)(T*)>
using Owned = std::unique_ptr<T, decltype([](T* object) { Destroy(object); })>;

void check(natsStatus status, std::string_view what) {
  if (status == NATS_OK) return;
  const char* cause = nats_GetLastError(nullptr);
  throw InputError(fmt::format("NATS cannot use {}: {}", what,
                               printable(cause != nullptr ? cause : natsStatus_GetText(status))));
}

class NatsTransport final : public Transport {
 public:
  NatsTransport(asio::io_context& loop, const AgentConfig& config)
      : loop_(loop), prefix_(config.nats.subject), profile_(config.node.profile), timer_(loop) {
    check(nats_Open(-1), "its library");
    natsOptions* options = nullptr;
    check(natsOptions_Create(&options), "its options");
    options_.reset(options);
    set_servers(config);
    natsOptions_SetName(options, ("hearsay " + config.node.name).c_str());
    natsOptions_SetNoEcho(options, true);
    natsOptions_SetMaxReconnect(options, -1);
    natsOptions_SetReconnectWait(options, profile_.heartbeat / 1ms);
    natsOptions_SetPingInterval(options, 2 * profile_.parent_check / 1ms);
    natsOptions_SetTimeout(options, profile_.collect_limit / 1ms);
    natsOptions_SetWriteDeadline(options, profile_.first_resend / 1ms);
    natsOptions_SetErrorHandler(options, on_error, this);
  }

  NatsTransport(const NatsTransport&) = delete;
  NatsTransport& operator=(const NatsTransport&) = delete;

  ~NatsTransport() override {
    if (connecting_.valid()) connecting_.wait();
    connecting_ = {};
    session_ = {};
    options_.reset();
    // Its threads hold a pointer to this.
    nats_CloseAndWait(0);
  }

  void start(Handlers handlers) override {
    handlers_ = std::move(handlers);
    look();
  }

  void send(const Address& to, std::string_view datagram) override {
    // The library would keep datagrams through an outage, and deliver them long after they mattered.
    if (!to.is_inbox() || !is_connected()) return;
    const std::string subject = fmt::format("{}.{:016x}.{:016x}", prefix_, to.inbox(), inbox_);
    natsConnection_Publish(session_.connection.get(), subject.c_str(), datagram.data(),
                           static_cast<int>(datagram.size()));
  }

  void join(const std::vector<HostPort>& /*names*/) override {}
  [[nodiscard]] Address address() const override { return Address::of_inbox(inbox_); }

 private:
  struct Session {
    Owned<natsConnection, natsConnection_Destroy> connection;
    std::vector<Owned<natsSubscription, natsSubscription_Destroy>> subscriptions;
    std::string error;
  };

  void set_servers(const AgentConfig& config) {
    const AgentConfig::Nats& nats = config.nats;
    std::vector<std::string> urls;
    std::vector<std::string> origins;
    for (const http::Url& url : nats.servers) {
      urls.push_back(url.whole());
      origins.push_back(url.origin());
      if (url.scheme == "tls") natsOptions_SetSecure(options_.get(), true);
    }
    servers_ = hearsay::join(origins);
    std::vector<const char*> pointers(urls.size());
    std::ranges::transform(urls, pointers.begin(), &std::string::c_str);
    check(natsOptions_SetServers(options_.get(), pointers.data(), static_cast<int>(pointers.size())),
          servers_);
    if (!config.authority_file.empty())
      check(natsOptions_LoadCATrustedCertificates(options_.get(), config.authority_file.c_str()),
            config.authority_file);
    if (!nats.certificate_file.empty())
      check(natsOptions_LoadCertificatesChain(options_.get(), nats.certificate_file.c_str(),
                                              nats.key_file.c_str()),
            nats.certificate_file);
    if (!nats.credentials_file.empty())
      check(natsOptions_SetUserCredentialsFromFiles(options_.get(), nats.credentials_file.c_str(), nullptr),
            nats.credentials_file);
  }

  // Blocks, so it has a thread of its own.
  Session connect() {
    Session session;
    natsConnection* connection = nullptr;
    natsStatus status = natsConnection_Connect(&connection, options_.get());
    session.connection.reset(connection);
    for (const std::uint64_t to : {inbox_, kAnyone}) {
      if (status != NATS_OK) break;
      natsSubscription* subscription = nullptr;
      const std::string subject = fmt::format("{}.{:016x}.*", prefix_, to);
      status = natsConnection_QueueSubscribe(&subscription, connection, subject.c_str(), "hearsay",
                                             on_message, this);
      session.subscriptions.emplace_back(subscription);
    }
    if (status == NATS_OK) return session;
    return {.error = natsStatus_GetText(status)};
  }

  [[nodiscard]] bool is_connected() const {
    return session_.connection &&
           natsConnection_Status(session_.connection.get()) == NATS_CONN_STATUS_CONNECTED;
  }

  // The library reconnects by itself, but gives up if it is refused, as it may be while a cluster restarts.
  void look() {
    if (connecting_.valid() && connecting_.wait_for(0s) == std::future_status::ready)
      session_ = connecting_.get();
    const bool is_lost = !session_.connection || natsConnection_IsClosed(session_.connection.get());
    const Clock::time_point now = Clock::now();
    if (is_lost && !connecting_.valid() && now >= next_try_) {
      next_try_ = now + (2 * profile_.heartbeat);
      connecting_ = std::async(std::launch::async, [this] {
        Session session = connect();
        post(loop_, [this] { look_after(1ms); });
        return session;
      });
    }
    if (is_connected() != (connected_at_.has_value())) {
      connected_at_ = is_connected() ? std::optional(now) : std::nullopt;
      report(is_connected() ? "" : "the connection is lost");
      handlers_.seeds(is_connected() ? std::vector{Address::of_inbox(kAnyone)} : std::vector<Address>());
    }
    if (!session_.error.empty()) report(session_.error);
    if (connected_at_ && now - *connected_at_ >= profile_.collect_limit && !is_refused_ &&
        !std::exchange(has_waited_, true))
      handlers_.found_fleet();
    look_after(has_waited_ ? std::max(kLookEvery, profile_.heartbeat) : kLookEvery);
  }

  void look_after(Duration delay) {
    timer_.expires_after(delay);
    timer_.async_wait([this](const ErrorCode& cancelled) {
      if (!cancelled) look();
    });
  }

  void report(const std::string& trouble) {
    if (std::exchange(trouble_, trouble) == trouble) return;
    handlers_.notify({.kind = trouble.empty() ? Event::Kind::kAgent : Event::Kind::kProblem,
                      .subject = servers_,
                      .state = trouble.empty() ? "nats_connected" : "nats_failing",
                      .detail = trouble.empty() ? "" : trouble + "; still trying"});
  }

  // These two run on the library's threads.
  static void on_message(natsConnection* /*connection*/, natsSubscription* /*subscription*/, natsMsg* given,
                         void* closure) {
    const Owned<natsMsg, natsMsg_Destroy> message(given);
    auto& self = *static_cast<NatsTransport*>(closure);
    const std::string_view subject = natsMsg_GetSubject(given);
    const auto size = static_cast<std::size_t>(natsMsg_GetDataLength(given));
    std::uint64_t from = 0;
    std::from_chars(subject.begin() + subject.rfind('.') + 1, subject.end(), from, 16);
    if (self.waiting_ >= kMostWaiting) return;
    ++self.waiting_;
    post(self.loop_,
         [&self, from,
          datagram = std::string(natsMsg_GetData(given), std::min(size, limits::kDatagramBytes + 1))] {
           --self.waiting_;
           self.handlers_.receive(Address::of_inbox(from), datagram);
         });
  }

  static void on_error(natsConnection* /*connection*/, natsSubscription* /*subscription*/, natsStatus status,
                       void* closure) {
    auto& self = *static_cast<NatsTransport*>(closure);
    post(self.loop_, [&self, status] {
      const std::string advice =
          fmt::format("; this agent must publish and subscribe under {}.>", self.prefix_);
      self.is_refused_ = self.is_refused_ || status == NATS_NOT_PERMITTED;
      self.report(natsStatus_GetText(status) + (status == NATS_NOT_PERMITTED ? advice : ""));
    });
  }

  asio::io_context& loop_;
  std::string prefix_;
  Profile profile_;
  std::string servers_;
  std::uint64_t inbox_ = fresh_seed() / 2;
  Handlers handlers_;
  Owned<natsOptions, natsOptions_Destroy> options_;
  Session session_;
  std::future<Session> connecting_;
  std::atomic<std::size_t> waiting_ = 0;
  Clock::time_point next_try_;
  std::optional<Clock::time_point> connected_at_;
  bool has_waited_ = false;
  bool is_refused_ = false;
  std::string trouble_ = "not yet connected";
  asio::steady_timer timer_;
};

}  // namespace

std::unique_ptr<Transport> make_nats_transport(asio::io_context& loop, const AgentConfig& config) {
  return std::make_unique<NatsTransport>(loop, config);
}

void check_nats(const AgentConfig& config) {
  asio::io_context loop;
  if (!config.nats.servers.empty()) make_nats_transport(loop, config);
}

}  // namespace hearsay
