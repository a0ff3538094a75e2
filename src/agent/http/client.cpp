#include "agent/http/client.hpp"

#include "agent/asio.hpp"

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>

#include "core/limits.hpp"

namespace hearsay::http {

Response exchange(const HostPort& server, const Request& request, Duration time_allowed) {
  namespace beast = boost::beast::http;
  using asio::ip::tcp;

  beast::request<beast::string_body> message;
  message.method_string(request.method);
  message.target(request.target);
  message.set(beast::field::host, to_string(server));
  for (const auto& [name, value] : request.headers) message.set(name, value);
  message.keep_alive(false);
  message.body() = request.body;
  message.prepare_payload();

  asio::io_context loop;
  tcp::socket socket(loop);
  boost::beast::flat_buffer buffer;
  beast::response_parser<beast::string_body> parser;
  parser.body_limit(16 * limits::kBodyBytes);

  // Only Asio's asynchronous calls can be given a time limit.
  const auto deadline = std::chrono::steady_clock::now() + time_allowed;
  ErrorCode outcome;
  const auto record = [&](const ErrorCode& error, const auto& /*result*/) { outcome = error; };
  const auto wait = [&] {
    outcome = asio::error::timed_out;
    loop.restart();
    loop.run_until(deadline);
    if (outcome) throw Failure(outcome.message());
  };
  const auto endpoints = tcp::resolver(loop).resolve(server.host, std::to_string(server.port), {}, outcome);
  if (outcome) throw Failure(outcome.message());
  async_connect(socket, endpoints, record);
  wait();
  async_write(socket, message, record);
  wait();
  async_read(socket, buffer, parser, record);
  wait();
  return {.status = parser.get().result_int(), .body = std::move(parser.get().body())};
}

}  // namespace hearsay::http
