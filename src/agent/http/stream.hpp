#pragma once

#include "agent/asio.hpp"

#include <boost/asio/ip/tcp.hpp>
#include <functional>
#include <vector>

#include "agent/http/tls.hpp"

namespace hearsay::http {

/// Beast's operations are expanded once for each type of handler and of stream, so they all get these two.
using Step = std::function<void(const ErrorCode&, std::size_t)>;

/// A TCP connection, with or without TLS.
class Stream {
 public:
  using executor_type = asio::ip::tcp::socket::executor_type;

  /// `tls` may be null.
  Stream(asio::ip::tcp::socket socket, Tls tls);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  // With TLS, one of these comes first.
  void greet_client(Step done);
  void greet_server(const std::string& expected_host, Step done);

  [[nodiscard]] bool has_tls() const { return secure_ != nullptr; }
  asio::ip::tcp::socket& socket() { return socket_; }
  executor_type get_executor() { return socket_.get_executor(); }

  template <class Buffers, class Handler>
  void async_read_some(const Buffers& buffers, Handler handler) {
    const bool is_empty = asio::buffer_size(buffers) == 0;
    read(is_empty ? asio::mutable_buffer() : *asio::buffer_sequence_begin(buffers),
         copyable(std::move(handler)));
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler handler) {
    write({asio::buffer_sequence_begin(buffers), asio::buffer_sequence_end(buffers)},
          copyable(std::move(handler)));
  }

 private:
  struct Secure;

  template <class Handler>
  static Step copyable(Handler handler) {
    return [shared = std::make_shared<Handler>(std::move(handler))](
               const ErrorCode& error, std::size_t bytes) { (*shared)(error, bytes); };
  }

  void read(asio::mutable_buffer buffer, Step done);
  void write(const std::vector<asio::const_buffer>& buffers, Step done);

  asio::ip::tcp::socket socket_;
  std::unique_ptr<Secure> secure_;
};

}  // namespace hearsay::http
