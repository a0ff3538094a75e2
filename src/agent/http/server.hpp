#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "agent/http/message.hpp"
#include "core/address.hpp"

namespace boost::asio {
class io_context;
}

namespace hearsay::http {

/// An HTTP/1.1 server of JSON on the agent's event loop. Slow clients time out and hold up nobody.
class Server {
 public:
  struct Handlers {
    /// Sees a request before its body is read, and may refuse it.
    std::function<std::optional<Response>(const Request&)> screen;
    /// May respond later.
    std::function<void(const Request&, Respond)> handle;
  };

  /// Throws InputError if the address is beyond loopback and `may_be_public` is false, and Failure if it is
  /// taken.
  Server(boost::asio::io_context& loop, const HostPort& where, bool may_be_public, Handlers handlers);

  [[nodiscard]] Address address() const;

 private:
  struct Listener;
  std::shared_ptr<Listener> listener_;
};

}  // namespace hearsay::http
