#include "agent/http/client.hpp"

#include "agent/http/stream.hpp"

#include <absl/strings/escaping.h>

#include <boost/asio/connect.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>

#include "core/limits.hpp"

namespace hearsay::http {
namespace {

namespace beast = boost::beast::http;
using asio::ip::tcp;

beast::request<beast::string_body> message_for(const Url& url, const Request& request) {
  beast::request<beast::string_body> message;
  message.method_string(request.method);
  const std::string target = url.target + request.target;
  message.target(target.starts_with('/') ? target : "/" + target);
  const std::string host = to_string(url.server);
  const bool is_usual_port = url.server.port == (url.scheme == "https" ? 443 : 80);
  message.set(beast::field::host, is_usual_port ? host.substr(0, host.rfind(':')) : host);
  message.set(beast::field::user_agent, "hearsay");
  if (!url.credentials.empty())
    message.set(beast::field::authorization, "Basic " + absl::Base64Escape(unescape(url.credentials, '+')));
  for (const auto& [name, value] : request.headers) message.set(name, value);
  message.keep_alive(false);
  message.body() = request.body;
  message.prepare_payload();
  return message;
}

}  // namespace

Response exchange(const Remote& remote, const Request& request, Duration time_allowed, Wanted wanted) {
  const HostPort& server = remote.url.server;
  const auto message = message_for(remote.url, request);
  asio::io_context loop;
  Stream stream(tcp::socket(loop),
                remote.url.scheme == "https" ? tls_for_client(remote.authority_file) : nullptr);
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
  const auto endpoints =
      tcp::resolver(loop).resolve(server.host, std::to_string(server.port), kNumericPort, outcome);
  if (outcome) throw Failure(outcome.message());
  async_connect(stream.socket(), endpoints, record);
  wait();
  if (stream.has_tls()) {
    stream.greet_server(server.host, record);
    wait();
  }
  async_write(stream, message, Step(record));
  wait();
  async_read_header(stream, buffer, parser, Step(record));
  wait();
  if (wanted == Wanted::kBody) {
    buffer.reserve(limits::kSmallBodyBytes);
    async_read(stream, buffer, parser, Step(record));
    wait();
  }
  Response response{.status = parser.get().result_int(), .body = std::move(parser.get().body())};
  for (const auto& field : parser.get())
    response.headers[lower_case(std::string(field.name_string()))] = std::string(field.value());
  return response;
}

}  // namespace hearsay::http
