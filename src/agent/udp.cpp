#include "agent/udp.hpp"

#include <boost/asio/ip/v6_only.hpp>
#include <cstring>

namespace hearsay {
namespace {

using asio::ip::udp;

// Enough for a burst of replies to a large collect. The kernel may grant less.
constexpr int kReceiveBuffer = 4 * limits::kMiB;
constexpr int kDatagramsPerTurn = 256;

template <class Family>
Family ip_from(const Ip& ip) {
  typename Family::bytes_type raw{};
  std::memcpy(raw.data(), ip.bytes().data(), raw.size());
  return Family(raw);
}

}  // namespace

UdpTransport::UdpTransport(asio::io_context& loop, const HostPort& where, bool may_be_public)
    : socket_(loop) {
  const udp::endpoint endpoint = resolve_local<udp>(loop, where);
  if (!may_be_public && !endpoint.address().is_loopback()) {
    throw InputError(
        fmt::format("--bind {} is beyond loopback, which needs a fleet key: run 'hearsay keygen > fleet.key' "
                    "once, and give every agent --key-file fleet.key",
                    to_string(where)));
  }
  try {
    socket_.open(endpoint.protocol());
    if (endpoint.address().is_v6()) socket_.set_option(asio::ip::v6_only(false));
    socket_.set_option(udp::socket::receive_buffer_size(kReceiveBuffer));
    socket_.non_blocking(true);
    socket_.bind(endpoint);
  } catch (const boost::system::system_error& error) {
    check_listening(error.code(), where, "--bind");
  }
  bound_ = address();
}

bool UdpTransport::can_reach(const Address& address) const {
  return !address.ip.empty() &&
         (address.is_v6() == bound_.is_v6() || (bound_.is_v6() && bound_.is_unspecified()));
}

void UdpTransport::start(Receive receive) {
  receive_ = std::move(receive);
  await_datagrams();
}

void UdpTransport::await_datagrams() {
  auto sender = std::make_shared<udp::endpoint>();
  socket_.async_receive_from(asio::buffer(buffer_), *sender,
                             [this, sender](ErrorCode error, std::size_t size) {
                               if (error == asio::error::operation_aborted) return;
                               for (int count = 1; !error; ++count) {
                                 receive_(address_of(*sender), {buffer_.data(), size});
                                 if (count == kDatagramsPerTurn) break;
                                 size = socket_.receive_from(asio::buffer(buffer_), *sender, 0, error);
                               }
                               await_datagrams();
                             });
}

void UdpTransport::send(const Address& to, std::string_view datagram) {
  if (!can_reach(to)) return;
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

SeedResolver::SeedResolver(asio::io_context& loop, const UdpTransport& transport, std::vector<HostPort> names)
    : transport_(transport), names_(std::move(names)), resolver_(loop), timer_(loop) {}

void SeedResolver::start(std::function<void(const std::vector<Address>&)> on_seeds,
                         std::function<void(const Event&)> on_problem) {
  on_seeds_ = std::move(on_seeds);
  on_problem_ = std::move(on_problem);
  resolve_all();
}

void SeedResolver::resolve_all() {
  unanswered_ = names_.size();
  for (const HostPort& name : names_) {
    resolver_.async_resolve(
        name.host, std::to_string(name.port), udp::resolver::flags(),
        [this, &name](const ErrorCode& error, const udp::resolver::results_type& results) {
          if (error != asio::error::operation_aborted) take(name, error, results);
        });
  }
}

void SeedResolver::take(const HostPort& name, const ErrorCode& error,
                        const udp::resolver::results_type& results) {
  std::vector<Address> usable;
  for (const auto& result : results) {
    if (Address address = address_of(result.endpoint()); transport_.can_reach(address))
      usable.push_back(std::move(address));
  }
  const auto [entry, is_first_try] = found_.try_emplace(to_string(name));
  if (!usable.empty()) {
    entry->second = std::move(usable);
  } else if (is_first_try) {
    on_problem_({.kind = Event::Kind::kProblem,
                 .subject = to_string(name),
                 .state = "unresolved",
                 .detail = error ? error.message() + "; still trying"
                                 : "it has no address in the family of --bind; bind to [::] to speak both"});
  }
  std::vector<Address> all;
  for (const auto& [text, addresses] : found_) all.insert(all.end(), addresses.begin(), addresses.end());
  on_seeds_(all);
  if (--unanswered_ > 0) return;
  timer_.expires_after(wait_.next());
  timer_.async_wait([this](const ErrorCode& cancelled) {
    if (!cancelled) resolve_all();
  });
}

}  // namespace hearsay
