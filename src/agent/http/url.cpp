#include "agent/http/url.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/http/message.hpp"
#include "core/text.hpp"
#include "hearsay/error.hpp"

namespace hearsay::http {
namespace {

constexpr std::string_view kMark = "://";

struct Parts {
  std::string_view scheme;
  std::string_view credentials;
  std::string_view server;
  std::string_view target;
};

Parts split(std::string_view text) {
  const std::size_t mark = text.find(kMark);
  if (mark == std::string_view::npos) return {};
  Parts parts{.scheme = text.substr(0, mark)};
  text.remove_prefix(mark + kMark.size());
  parts.target = text.substr(std::min(text.size(), text.find_first_of("/?#")));
  parts.server = text.substr(0, text.size() - parts.target.size());
  if (const std::size_t at = parts.server.rfind('@'); at != std::string_view::npos) {
    parts.credentials = parts.server.substr(0, at);
    parts.server.remove_prefix(at + 1);
  }
  return parts;
}

}  // namespace

Url Url::parse(std::string_view text, const std::map<std::string, std::uint16_t>& ports,
               std::string_view what) {
  const Parts parts = split(trim(text));
  const auto port = ports.find(column_key(parts.scheme));
  if (port == ports.end()) {
    std::vector<std::string> schemes;
    schemes.reserve(ports.size());
    for (const auto& [scheme, number] : ports) schemes.push_back(scheme + std::string(kMark));
    throw InputError(fmt::format("the URL of {} must start with {}", what, join(schemes, " or ")));
  }
  if (std::ranges::any_of(trim(text), [](unsigned char c) { return c <= ' ' || c > '~'; }))
    throw InputError(
        fmt::format("the URL of {} has a space or another character that must be percent-encoded", what));
  try {
    unescape(parts.credentials, '+');
    return {port->first, std::string(parts.credentials), parse_host_port(parts.server, port->second),
            std::string(parts.target.substr(0, parts.target.find('#')))};
  } catch (const InputError&) {
    throw InputError(
        fmt::format("the URL of {} is malformed; in a password, write / as %2F and % as %25", what));
  }
}

std::string Url::whole() const {
  return fmt::format("{}://{}{}{}{}", scheme, credentials, credentials.empty() ? "" : "@", to_string(server),
                     target);
}

void blot_url(char* word) {
  const Parts parts = split(word);
  for (const std::string_view secret : {parts.credentials, parts.target}) {
    if (secret.size() > 1) std::fill_n(word + (secret.data() - word), secret.size(), '*');
  }
}

}  // namespace hearsay::http
