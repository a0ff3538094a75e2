#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "agent/config.hpp"

namespace boost::asio {
class io_context;
}

namespace hearsay {

/// Moves sealed datagrams and finds seeds, and nothing more.
class Transport {
 public:
  /// All run on the event loop.
  struct Handlers {
    std::function<void(const Address&, std::string_view)> receive;
    std::function<void(const std::vector<Address>&)> seeds;
    /// Nobody else is to be found, so this node is the first of its fleet.
    std::function<void()> found_fleet;
    std::function<void(const Event&)> notify;
  };

  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  virtual void start(Handlers handlers) = 0;
  /// A datagram that cannot go now is lost, like any other.
  virtual void send(const Address& to, std::string_view datagram) = 0;
  /// The names to look for seeds at, in place of any earlier ones.
  virtual void join(const std::vector<HostPort>& names) = 0;
  [[nodiscard]] virtual Address address() const = 0;
};

/// Throws Failure if the address is taken.
std::unique_ptr<Transport> make_udp_transport(boost::asio::io_context& loop, const AgentConfig& config);
/// Throws InputError for a file that the client cannot use. It need not be able to connect yet.
std::unique_ptr<Transport> make_nats_transport(boost::asio::io_context& loop, const AgentConfig& config);

/// Throws as that does. Not while an agent runs in this process.
void check_nats(const AgentConfig& config);

}  // namespace hearsay
