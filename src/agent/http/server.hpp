#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "agent/http/message.hpp"
#include "agent/http/tls.hpp"
#include "core/address.hpp"

namespace boost::asio {
class io_context;
}

namespace hearsay::http {

/// An HTTP/1.1 server on the agent's event loop. Slow clients time out, and give way to new ones when it is
/// full.
class Server {
 public:
  struct Handlers {
    /// Sees a request before its body is read, and may refuse it.
    std::function<std::optional<Response>(const Request&)> screen;
    /// May respond later.
    std::function<void(Request, Respond)> handle;
  };

  /// Throws Failure if the address is taken.
  Server(boost::asio::io_context& loop, const HostPort& where, Handlers handlers);

  /// For connections from now on. Null turns it off.
  void set_tls(Tls tls);
  [[nodiscard]] Address address() const;

 private:
  struct Listener;
  std::shared_ptr<Listener> listener_;
};

}  // namespace hearsay::http
