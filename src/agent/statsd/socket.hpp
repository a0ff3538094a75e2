#pragma once

#include "agent/asio.hpp"

#include <boost/asio/ip/udp.hpp>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "core/descriptor.hpp"
#include "core/time.hpp"

namespace hearsay::ingest {

/// Empties a UDP socket on a thread of its own, so that the kernel drops nothing while the agent is busy with
/// a query or the disk.
class StatsdSocket {
 public:
  /// `on_waiting` runs on the loop when there are lines to take. Throws Failure if the address is taken.
  StatsdSocket(asio::io_context& loop, const HostPort& where, std::function<void()> on_waiting);
  StatsdSocket(const StatsdSocket&) = delete;
  StatsdSocket& operator=(const StatsdSocket&) = delete;
  ~StatsdSocket();

  /// All the lines that have arrived. They are valid until the next call.
  std::string_view take();
  /// The datagrams that the kernel has had no room for.
  [[nodiscard]] std::uint32_t dropped();
  [[nodiscard]] Address address() const { return address_of(socket_.local_endpoint()); }

 private:
  struct Buffers;

  void receive_all();
  void run(Duration pause);

  asio::io_context& loop_;
  // Asio wakes the loop that owns a socket for each datagram, even with nobody waiting. This one never runs.
  asio::io_context unused_loop_;
  asio::ip::udp::socket socket_;
  std::function<void()> on_waiting_;
  Descriptor stop_;
  std::mutex mutex_;
  std::unique_ptr<Buffers> buffers_;
  std::string waiting_;
  bool announced_ = false;
  std::string taken_;
  std::thread thread_;
};

}  // namespace hearsay::ingest
