#include "agent/asio.hpp"

#include <algorithm>
#include <array>
#include <boost/asio/ip/udp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/steady_timer.hpp>
#include <map>

#include "agent/transport/transport.hpp"
#include "core/backoff.hpp"

namespace hearsay {
namespace {

using asio::ip::udp;

// Enough for a burst of replies to a large collect. The kernel may grant less.
constexpr int kReceiveBuffer = 4 * limits::kMiB;
constexpr int kDatagramsPerTurn = 256;

template <class Family>
Family ip_from(const Ip& ip) {
  typename Family::bytes_type raw{};
  std::ranges::copy(ip.bytes().substr(0, raw.size()), raw.begin());
  return Family(raw);
}

// Bound to `[::]`, it speaks IPv4 as well.
bool can_reach(const Address& bound, const Address& address) {
  return !address.ip.empty() && !address.is_inbox() &&
         (address.is_v6() == bound.is_v6() || (bound.is_v6() && bound.is_unspecified()));
}

// Turns the names to join into addresses, again and again, since DNS may change or not be up yet.
class SeedResolver {
 public:
  SeedResolver(asio::io_context& loop, const Address& bound, std::vector<HostPort> names,
               const Transport::Handlers& handlers)
      : bound_(bound), names_(std::move(names)), handlers_(handlers), resolver_(loop), timer_(loop) {
    resolve_all();
  }

 private:
  void resolve_all() {
    unanswered_ = names_.size();
    for (const HostPort& name : names_) {
      resolver_.async_resolve(
          name.host, std::to_string(name.port), kNumericPort,
          lifeline_.guard([this, name](const ErrorCode& error, const udp::resolver::results_type& results) {
            take(name, error, results);
          }));
    }
  }

  void take(const HostPort& name, const ErrorCode& error, const udp::resolver::results_type& results) {
    std::vector<Address> usable;
    for (const auto& result : results) {
      if (const Address address = address_of(result.endpoint()); can_reach(bound_, address))
        usable.push_back(address);
    }
    const auto [entry, is_first_try] = found_.try_emplace(to_string(name));
    if (!usable.empty()) {
      entry->second = std::move(usable);
    } else if (is_first_try) {
      handlers_.notify(
          {.kind = Event::Kind::kProblem,
           .subject = to_string(name),
           .state = "unresolved",
           .detail = error ? error.message() + "; still trying"
                           : "it has no address in the family of --bind; bind to [::] to speak both"});
    }
    std::vector<Address> all;
    for (const auto& [text, addresses] : found_) all.insert(all.end(), addresses.begin(), addresses.end());
    handlers_.seeds(all);
    if (--unanswered_ > 0) return;
    timer_.expires_after(wait_.next());
    timer_.async_wait(lifeline_.guard([this](const ErrorCode& /*cancelled*/) { resolve_all(); }));
  }

  Address bound_;
  std::vector<HostPort> names_;
  const Transport::Handlers& handlers_;
  std::map<std::string, std::vector<Address>> found_;
  std::size_t unanswered_ = 0;
  Backoff wait_{1s, 1min};
  udp::resolver resolver_;
  asio::steady_timer timer_;
  Lifeline lifeline_;
};

class UdpTransport final : public Transport {
 public:
  UdpTransport(asio::io_context& loop, const HostPort& where) : loop_(loop), socket_(loop) {
    const udp::endpoint endpoint = resolve_local<udp>(loop, where);
    try {
      socket_.open(endpoint.protocol());
      if (endpoint.address().is_v6()) socket_.set_option(asio::ip::v6_only(false));
      socket_.set_option(udp::socket::receive_buffer_size(kReceiveBuffer));
      socket_.non_blocking(true);
      socket_.bind(endpoint);
    } catch (const boost::system::system_error& error) {
      check_listening(error.code(), where, "--bind");
    }
    bound_ = address_of(socket_.local_endpoint());
  }

  void start(Handlers handlers) override {
    handlers_ = std::move(handlers);
    await_datagrams();
  }

  void send(const Address& to, std::string_view datagram) override {
    if (!can_reach(bound_, to)) return;
    asio::ip::address ip;
    if (to.is_v6()) {
      ip = ip_from<asio::ip::address_v6>(to.ip);
    } else if (bound_.is_v6()) {
      ip = make_address_v6(asio::ip::v4_mapped, ip_from<asio::ip::address_v4>(to.ip));
    } else {
      ip = ip_from<asio::ip::address_v4>(to.ip);
    }
    ErrorCode lost;
    socket_.send_to(asio::buffer(datagram), udp::endpoint(ip, to.port), 0, lost);
  }

  void join(const std::vector<HostPort>& names) override {
    seeds_.emplace(loop_, bound_, names, handlers_);
    if (names.empty()) handlers_.seeds({});
  }

  [[nodiscard]] Address address() const override { return bound_; }

 private:
  void await_datagrams() {
    socket_.async_receive_from(asio::buffer(buffer_), sender_, [this](ErrorCode error, std::size_t size) {
      if (error == asio::error::operation_aborted) return;
      for (int count = 1; !error; ++count) {
        handlers_.receive(address_of(sender_), {buffer_.data(), size});
        if (count == kDatagramsPerTurn) break;
        size = socket_.receive_from(asio::buffer(buffer_), sender_, 0, error);
      }
      await_datagrams();
    });
  }

  asio::io_context& loop_;
  udp::socket socket_;
  Address bound_;
  Handlers handlers_;
  udp::endpoint sender_;
  // One byte over, so that a datagram that is too long is seen to be.
  std::array<char, limits::kDatagramBytes + 1> buffer_{};
  std::optional<SeedResolver> seeds_;
};

}  // namespace

std::unique_ptr<Transport> make_udp_transport(asio::io_context& loop, const AgentConfig& config) {
  return std::make_unique<UdpTransport>(loop, config.peer_address());
}

}  // namespace hearsay
