#pragma once

// Boost 1.74's Asio uses std::exchange without including this.
#include <utility>

#include <fmt/core.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/address.hpp>
#include <boost/asio/ip/resolver_base.hpp>

#include "core/address.hpp"
#include "hearsay/error.hpp"

namespace hearsay {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

inline constexpr auto kNumericPort = asio::ip::resolver_base::numeric_service;

/// The first address of a name to listen on. Throws InputError.
template <class Protocol>
Protocol::endpoint resolve_local(asio::io_context& loop, const HostPort& where) {
  ErrorCode error;
  const auto found =
      typename Protocol::resolver(loop).resolve(where.host, std::to_string(where.port), kNumericPort, error);
  if (error) throw InputError(fmt::format("cannot resolve {}: {}", to_string(where), error.message()));
  return found.begin()->endpoint();
}

template <class Endpoint>
Address address_of(const Endpoint& endpoint) {
  asio::ip::address ip = endpoint.address();
  if (ip.is_v6() && ip.to_v6().is_v4_mapped()) ip = make_address_v4(asio::ip::v4_mapped, ip.to_v6());
  const auto text = [](const auto& bytes) { return Ip(std::string(bytes.begin(), bytes.end())); };
  return {.ip = ip.is_v4() ? text(ip.to_v4().to_bytes()) : text(ip.to_v6().to_bytes()),
          .port = endpoint.port()};
}

inline void check_listening(const ErrorCode& error, const HostPort& where, std::string_view flag) {
  if (!error) return;
  throw Failure(fmt::format("cannot listen on {}: {}; stop what uses it, or choose another address with {}",
                            to_string(where), error.message(), flag));
}

}  // namespace hearsay
