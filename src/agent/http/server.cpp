#include "agent/http/server.hpp"

#include "agent/http/stream.hpp"

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <list>

#include "core/limits.hpp"
#include "core/time.hpp"

namespace hearsay::http {
namespace {

namespace beast = boost::beast::http;
using asio::ip::tcp;

constexpr Duration kHeaderTime = 30s;
constexpr Duration kBodyTime = 60s;
constexpr Duration kDrainTime = 2s;
constexpr std::uint32_t kHeaderBytes = 32 * limits::kKiB;

// Beast's own would reserve all that a client declares, before any of it has come.
struct Body : beast::string_body {
  struct reader : beast::string_body::reader {
    using beast::string_body::reader::reader;
    static void init(const boost::optional<std::uint64_t>& /*length*/, ErrorCode& error) { error = {}; }
  };
};

Request head_of(const beast::request<Body>& message) {
  Request request{.method = std::string(message.method_string()), .target = std::string(message.target())};
  for (const auto& field : message)
    request.headers[lower_case(std::string(field.name_string()))] = std::string(field.value());
  return request;
}

class Connection;

struct Lobby {
  Server::Handlers handlers;
  std::size_t connections = 0;
  std::size_t body_bytes = 0;
  std::list<Connection*> waiting;  // For their clients, the longest first.
};

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, Tls tls, std::shared_ptr<Lobby> lobby)
      : stream_(std::move(socket), std::move(tls)),
        deadline_(stream_.get_executor()),
        lobby_(std::move(lobby)) {
    ++lobby_->connections;
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    --lobby_->connections;
    set_waiting(false);
    hold(0);
  }

  void start() {
    const bool is_one_too_many = lobby_->connections > limits::kConnections;
    if (!is_one_too_many || !lobby_->waiting.empty()) {
      if (is_one_too_many) lobby_->waiting.front()->close();
      stream_.has_tls() ? stream_.greet_client(then(&Connection::read_head, kHeaderTime)) : read_head();
    } else if (!stream_.has_tls()) {
      refuse(error_response(
          503, fmt::format("this agent is answering {} requests already", limits::kConnections)));
    }
  }

 private:
  void close() {
    set_waiting(false);
    ErrorCode ignored;
    std::ignore = stream_.socket().close(ignored);
  }

  void set_waiting(bool waits) {
    if (place_) lobby_->waiting.erase(*std::exchange(place_, std::nullopt));
    if (waits) place_ = lobby_->waiting.insert(lobby_->waiting.end(), this);
  }

  void hold(std::size_t bytes) { lobby_->body_bytes += bytes - std::exchange(held_, bytes); }

  void read_head() {
    parser_ = std::make_unique<beast::request_parser<Body>>();
    parser_->header_limit(kHeaderBytes);
    parser_->body_limit(limits::kBodyBytes);
    async_read_header(stream_, buffer_, *parser_, then(&Connection::screen, kHeaderTime));
  }

  void refuse(Response response) { write(std::move(response), false); }

  Step then(void (Connection::*next)(), Duration time_allowed) {
    deadline_.expires_after(time_allowed);
    deadline_.async_wait([weak = weak_from_this()](const ErrorCode& error) {
      if (const auto self = weak.lock(); self && !error) self->close();
    });
    set_waiting(true);
    return [self = shared_from_this(), next](const ErrorCode& error, std::size_t /*bytes*/) {
      self->deadline_.cancel();
      self->set_waiting(false);
      error ? self->fail(error) : std::invoke(next, *self);
    };
  }

  void fail(const ErrorCode& error) {
    if (error == beast::error::body_limit) {
      refuse(error_response(
          413, fmt::format("the body is over {} MiB; send it in parts", limits::kBodyBytes / limits::kMiB)));
    } else if (error == beast::error::header_limit) {
      refuse(error_response(
          431, fmt::format("the target and headers are over {} KiB", kHeaderBytes / limits::kKiB)));
    } else if (error.category() == make_error_code(beast::error::bad_method).category() &&
               error != beast::error::end_of_stream && error != beast::error::partial_message) {
      refuse(error_response(400, "this is not an HTTP request that we can read: " + error.message()));
    }
  }

  void screen() {
    const Request head = head_of(parser_->get());
    body_due_ = asio::steady_timer::clock_type::now() + kBodyTime;
    // Beast 1.74 does not hold a declared length to the limit when it reads the header alone.
    if (parser_->content_length().value_or(0) > limits::kBodyBytes) {
      fail(beast::error::body_limit);
    } else if (auto refusal = lobby_->handlers.screen(head)) {
      refuse(std::move(*refusal));
    } else if (boost::beast::iequals(head.header("expect"), "100-continue")) {
      constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
      async_write(stream_, asio::buffer(kContinue), then(&Connection::read_body, kHeaderTime));
    } else {
      read_body();
    }
  }

  // What has arrived counts, not what was declared, so slow clients use up little of the budget.
  void read_body() {
    hold(parser_->get().body().size());
    if (held_ > limits::kSmallBodyBytes && lobby_->body_bytes > limits::kAllBodiesBytes) {
      parser_->get().body() = std::string();
      parser_->get().body().shrink_to_fit();
      Response busy =
          error_response(503, fmt::format("this agent holds {} MiB of uploads already; try again in a moment",
                                          limits::kAllBodiesBytes / limits::kMiB));
      busy.headers["Retry-After"] = "1";
      refuse(std::move(busy));
    } else if (parser_->is_done()) {
      dispatch();
    } else {
      // Beast reads only as much as the buffer has room for, which at first is 512 bytes.
      buffer_.reserve(std::min(held_, limits::kSmallBodyBytes));
      const auto time_left = duration_cast<Duration>(body_due_ - asio::steady_timer::clock_type::now());
      beast::async_read_some(stream_, buffer_, *parser_, then(&Connection::read_body, time_left));
    }
  }

  void dispatch() {
    Request request = head_of(parser_->get());
    request.body = std::move(parser_->get().body());
    lobby_->handlers.handle(std::move(request), [self = shared_from_this()](Response response) {
      self->write(std::move(response), self->parser_->keep_alive());
    });
  }

  void write(Response response, bool keep_alive) {
    hold(0);
    response_ = {};
    response_.result(response.status);
    response_.set(beast::field::content_type, response.content_type);
    response_.set("X-Content-Type-Options", "nosniff");
    for (const auto& [name, value] : response.headers) response_.set(name, value);
    if (response.status == 401) response_.set(beast::field::www_authenticate, "Bearer");
    response_.keep_alive(keep_alive);
    response_.body() = std::move(response.body);
    if (response.content_type == "application/json") response_.body() += '\n';
    response_.prepare_payload();
    if (parser_ && parser_->get().method() == beast::verb::head) response_.body().clear();
    async_write(stream_, response_,
                then(keep_alive ? &Connection::read_head : &Connection::hang_up, kBodyTime));
  }

  // Closing with unread data would reset the connection, and the client would miss the response.
  void hang_up() {
    ErrorCode ignored;
    std::ignore = stream_.socket().shutdown(tcp::socket::shutdown_send, ignored);
    drain_until_ = asio::steady_timer::clock_type::now() + kDrainTime;
    drain();
  }

  void drain() {
    if (asio::steady_timer::clock_type::now() > drain_until_) return;
    buffer_.clear();
    stream_.async_read_some(buffer_.prepare(64 * limits::kKiB), then(&Connection::drain, kDrainTime));
  }

  Stream stream_;
  asio::steady_timer deadline_;
  std::shared_ptr<Lobby> lobby_;
  std::optional<std::list<Connection*>::iterator> place_;
  std::size_t held_ = 0;
  asio::steady_timer::time_point body_due_;
  boost::beast::flat_buffer buffer_;
  std::unique_ptr<beast::request_parser<Body>> parser_;
  beast::response<beast::string_body> response_;
  asio::steady_timer::time_point drain_until_;
};

}  // namespace

struct Server::Listener {
  Listener(asio::io_context& loop, Handlers given)
      : acceptor(loop), pause(loop), lobby(std::make_shared<Lobby>(Lobby{std::move(given)})) {}

  void accept() {
    acceptor.async_accept([this](ErrorCode error, tcp::socket socket) {
      if (error == asio::error::operation_aborted) return;
      if (error) {
        // Out of descriptors, most likely. Trying again at once would spin.
        pause.expires_after(100ms);
        pause.async_wait([this](const ErrorCode& cancelled) {
          if (!cancelled) accept();
        });
        return;
      }
      std::ignore = socket.set_option(tcp::no_delay(true), error);
      std::make_shared<Connection>(std::move(socket), tls, lobby)->start();
      accept();
    });
  }

  tcp::acceptor acceptor;
  asio::steady_timer pause;
  Tls tls;
  std::shared_ptr<Lobby> lobby;
};

Server::Server(asio::io_context& loop, const HostPort& where, Handlers handlers)
    : listener_(std::make_shared<Listener>(loop, std::move(handlers))) {
  const tcp::endpoint endpoint = resolve_local<tcp>(loop, where);
  try {
    listener_->acceptor = tcp::acceptor(loop, endpoint);
  } catch (const boost::system::system_error& error) {
    check_listening(error.code(), where, "--http");
  }
  listener_->accept();
}

void Server::set_tls(Tls tls) { listener_->tls = std::move(tls); }

Address Server::address() const { return address_of(listener_->acceptor.local_endpoint()); }

}  // namespace hearsay::http
