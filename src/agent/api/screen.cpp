#include <algorithm>

#include "agent/api/api.hpp"

namespace hearsay::api {
namespace {

// A page can point its own DNS name at 127.0.0.1, but cannot make the browser send another name.
bool names_loopback(const std::string& host_header) {
  try {
    const std::string host = column_key(parse_host_port(host_header, 0).host);
    return host == "localhost" || host == "::1" ||
           (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string::npos);
  } catch (const InputError&) {
    return host_header.empty();
  }
}

}  // namespace

std::optional<http::Response> screen(const http::Request& request, const std::string& token) {
  if (request.target == "/healthz") return std::nullopt;
  if (!token.empty()) {
    const std::string credentials = request.header("authorization");
    const std::size_t space = std::min(credentials.size(), credentials.find(' '));
    const std::string_view presented = trim(std::string_view(credentials).substr(space));
    if (column_key(credentials.substr(0, space)) == "bearer" && wire::same_secret(presented, token))
      return std::nullopt;
    return http::error_response(401,
                                "this agent needs its token: give --token-file or HEARSAY_TOKEN, or send the "
                                "header 'Authorization: Bearer TOKEN'");
  }
  const std::string host = request.header("host");
  const std::string origin = request.header("origin");
  const std::string site = request.header("sec-fetch-site");
  if (!names_loopback(host)) {
    return http::error_response(403,
                                "an agent with no token answers only to localhost or a loopback address");
  }
  if ((!origin.empty() && origin != "http://" + host) || site == "cross-site" || site == "same-site") {
    return http::error_response(403, "a web page from another origin may not use this API");
  }
  return std::nullopt;
}

}  // namespace hearsay::api
