#include "agent/http/stream.hpp"

#include <boost/asio/ssl.hpp>

#include "core/text.hpp"

namespace hearsay::http {
namespace {

namespace ssl = asio::ssl;

Tls new_context() {
  auto context = std::make_shared<ssl::context>(ssl::context::tls);
  SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
  return context;
}

void check(const ErrorCode& error, const std::string& file, std::string_view what) {
  if (error) throw InputError(fmt::format("cannot use {} as {}: {}", printable(file), what, error.message()));
}

}  // namespace

Tls tls_for_server(const std::string& certificate_file, const std::string& key_file) {
  Tls context = new_context();
  ErrorCode error;
  // OpenSSL would otherwise ask the terminal for the password of an encrypted key.
  context->set_password_callback([](std::size_t /*most*/, auto /*purpose*/) { return std::string(); });
  check(context->use_certificate_chain_file(certificate_file, error), certificate_file, "a PEM certificate");
  check(context->use_private_key_file(key_file, ssl::context::pem, error), key_file,
        "that certificate's PEM key");
  if (SSL_CTX_check_private_key(context->native_handle()) != 1)
    throw InputError(
        fmt::format("{} is not the key of {}", printable(key_file), printable(certificate_file)));
  return context;
}

Tls tls_for_client(const std::string& authority_file) {
  Tls context = new_context();
  context->set_verify_mode(ssl::verify_peer);
  ErrorCode error;
  check(authority_file.empty() ? context->set_default_verify_paths(error)
                               : context->load_verify_file(authority_file, error),
        authority_file, "PEM certificates to trust");
  return context;
}

struct Stream::Secure {
  Secure(asio::ip::tcp::socket& socket, Tls given) : context(std::move(given)), stream(socket, *context) {}

  Tls context;
  ssl::stream<asio::ip::tcp::socket&> stream;
};

Stream::Stream(asio::ip::tcp::socket socket, Tls tls)
    : socket_(std::move(socket)),
      secure_(tls ? std::make_unique<Secure>(socket_, std::move(tls)) : nullptr) {}

Stream::~Stream() = default;

void Stream::greet_client(Step done) {
  secure_->stream.async_handshake(ssl::stream_base::server, asio::const_buffer(), std::move(done));
}

void Stream::greet_server(const std::string& expected_host, Step done) {
  SSL* session = secure_->stream.native_handle();
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), expected_host.c_str()) != 1 &&
      (SSL_set1_host(session, expected_host.c_str()) != 1 ||
       SSL_set_tlsext_host_name(session, expected_host.c_str()) != 1)) {
    throw Failure("TLS cannot check the name " + quote(expected_host));
  }
  secure_->stream.async_handshake(ssl::stream_base::client, asio::const_buffer(), std::move(done));
}

void Stream::read(asio::mutable_buffer buffer, Step done) {
  secure_ ? secure_->stream.async_read_some(buffer, std::move(done))
          : socket_.async_read_some(buffer, std::move(done));
}

void Stream::write(const std::vector<asio::const_buffer>& buffers, Step done) {
  secure_ ? secure_->stream.async_write_some(buffers, std::move(done))
          : socket_.async_write_some(buffers, std::move(done));
}

}  // namespace hearsay::http
