#include "agent/asio.hpp"

#include <openssl/crypto.h>

#include <algorithm>
#include <boost/asio/ip/tcp.hpp>
#include <filesystem>

#include "agent/config.hpp"
#include "agent/http/tls.hpp"
#include "table/input.hpp"

namespace hearsay {
namespace {

bool is_loopback(const HostPort& where) {
  asio::io_context loop;
  return resolve_local<asio::ip::tcp>(loop, where).address().is_loopback();
}

void check_pair(const std::string& certificate, const std::string& key, std::string_view prefix) {
  if (certificate.empty() != key.empty())
    throw InputError(fmt::format("--{0}-cert-file and --{0}-key-file go together", prefix));
}

void check_peers(const AgentConfig& config) {
  constexpr const char* kAdvice =
      "which needs a fleet key: run 'hearsay keygen > fleet.key' once, and give every agent --key-file "
      "fleet.key";
  if (config.nats.servers.empty()) {
    if (!is_loopback(config.peer_address()) && !config.node.key)
      throw InputError(
          fmt::format("--bind {} is beyond loopback, {}", to_string(config.peer_address()), kAdvice));
    return;
  }
  for (const http::Url& url : config.nats.servers) {
    if (!config.node.key && !names_loopback(url.server.host))
      throw InputError(fmt::format("--nats {} is beyond loopback, {}", url.origin(), kAdvice));
  }
  check_pair(config.nats.certificate_file, config.nats.key_file, "nats");
  if (!config.nats.credentials_file.empty())
    read_whole_file(config.nats.credentials_file, "the NATS credentials");
}

}  // namespace

std::vector<std::string> check_config(const AgentConfig& config) {
  // Before any use of OpenSSL, since at exit it would free again what libnats 3.4 has freed.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  if (config.state_dir.empty()) throw InputError("give a folder for this agent's state with --state-dir");
  check(config.node_config({}));
  check_peers(config);
  const bool is_public = !is_loopback(config.http);
  if (is_public && config.token.empty() && config.read_token.empty()) {
    throw InputError(
        fmt::format("--http {} is beyond loopback, which needs a token: run 'hearsay keygen > token' and "
                    "add --token-file token",
                    to_string(config.http)));
  }
  if (!config.token.empty() && config.token == config.read_token)
    throw InputError("the token for reading is the same as the one for writing");
  check_pair(config.tls_certificate_file, config.tls_key_file, "tls");
  if (!config.tls_key_file.empty()) http::tls_for_server(config.tls_certificate_file, config.tls_key_file);
  if (!config.authority_file.empty()) http::tls_for_client(config.authority_file);

  std::vector<std::string> warnings;
  if (is_public && config.tls_key_file.empty())
    warnings.emplace_back("tokens cross the network in the clear; add --tls-cert-file and --tls-key-file");
  if (!config.nats.servers.empty() && !config.join.empty())
    warnings.emplace_back("--join is ignored, since agents find each other through NATS");
  for (const std::string& file : config.secret_files) {
    std::error_code unreadable;
    if ((status(std::filesystem::path(file), unreadable).permissions() &
         std::filesystem::perms::others_read) != std::filesystem::perms::none &&
        !unreadable) {
      warnings.push_back(
          fmt::format("{0} holds a secret that every user can read; run 'chmod o-r {0}'", printable(file)));
    }
  }
  return warnings;
}

}  // namespace hearsay
