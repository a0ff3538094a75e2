#include <algorithm>

#include "agent/api/api.hpp"
#include "agent/api/pages.hpp"

namespace hearsay::api {
namespace {

// A page can point its own DNS name at 127.0.0.1, but cannot make the browser send another name.
bool is_for_loopback(const std::string& host_header) {
  try {
    return names_loopback(parse_host_port(host_header, 0).host);
  } catch (const InputError&) {
    return host_header.empty();
  }
}

std::optional<http::Response> check_token(const http::Request& request, const AgentConfig& config) {
  const std::string credentials = request.header("authorization");
  const std::size_t space = std::min(credentials.size(), credentials.find(' '));
  const auto presents = [&](const std::string& token) {
    return !token.empty() && column_key(credentials.substr(0, space)) == "bearer" &&
           wire::same_secret(trim(std::string_view(credentials).substr(space)), token);
  };
  if (presents(config.token)) return std::nullopt;
  if (!presents(config.read_token)) {
    return http::error_response(401,
                                "this agent needs its token: give --token-file or HEARSAY_TOKEN, or send the "
                                "header 'Authorization: Bearer TOKEN'");
  }
  if (request.method == "GET" || request.method == "HEAD") return std::nullopt;
  return http::error_response(403,
                              "this token only reads; a change needs the one in the agent's --token-file");
}

}  // namespace

std::optional<http::Response> screen(const http::Request& request, const AgentConfig& config) {
  if (request.target == "/healthz" || (request.method == "GET" && static_file(request.target)))
    return std::nullopt;
  if (!config.token.empty() || !config.read_token.empty()) return check_token(request, config);
  const std::string host = request.header("host");
  const std::string origin = request.header("origin");
  const std::string site = request.header("sec-fetch-site");
  if (!is_for_loopback(host)) {
    return http::error_response(403,
                                "an agent with no token answers only to localhost or a loopback address");
  }
  if ((!origin.empty() && origin != (config.tls_key_file.empty() ? "http://" : "https://") + host) ||
      site == "cross-site" || site == "same-site") {
    return http::error_response(403, "a web page from another origin may not use this API");
  }
  return std::nullopt;
}

}  // namespace hearsay::api
