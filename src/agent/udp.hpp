#pragma once

#include "agent/asio.hpp"

#include <array>
#include <boost/asio/ip/udp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <functional>
#include <map>
#include <vector>

#include "core/backoff.hpp"
#include "core/limits.hpp"
#include "protocols/context.hpp"

namespace hearsay {

/// Moves datagrams, and nothing more. Bound to `[::]`, it speaks IPv4 as well.
class UdpTransport {
 public:
  using Receive = std::function<void(const Address&, std::string_view)>;

  /// Throws InputError if the address is beyond loopback and `may_be_public` is false, and Failure if it is
  /// taken.
  UdpTransport(asio::io_context& loop, const HostPort& where, bool may_be_public);

  void start(Receive receive);
  /// A datagram that the kernel will not take is lost, like any other.
  void send(const Address& to, std::string_view datagram);

  [[nodiscard]] Address address() const { return address_of(socket_.local_endpoint()); }
  [[nodiscard]] bool can_reach(const Address& address) const;

 private:
  void await_datagrams();

  asio::ip::udp::socket socket_;
  Address bound_;
  Receive receive_;
  // One byte over, so that a datagram that is too long is seen to be.
  std::array<char, limits::kDatagramBytes + 1> buffer_{};
};

/// Turns the names to join into addresses, again and again, since DNS may change or not be up yet.
class SeedResolver {
 public:
  SeedResolver(asio::io_context& loop, const UdpTransport& transport, std::vector<HostPort> names);

  void start(std::function<void(const std::vector<Address>&)> on_seeds,
             std::function<void(const Event&)> on_problem);

 private:
  void resolve_all();
  void take(const HostPort& name, const ErrorCode& error,
            const asio::ip::udp::resolver::results_type& results);

  const UdpTransport& transport_;
  std::vector<HostPort> names_;
  std::map<std::string, std::vector<Address>> found_;
  std::function<void(const std::vector<Address>&)> on_seeds_;
  std::function<void(const Event&)> on_problem_;
  std::size_t unanswered_ = 0;
  Backoff wait_{1s, 1min};
  asio::ip::udp::resolver resolver_;
  asio::steady_timer timer_;
};

}  // namespace hearsay
