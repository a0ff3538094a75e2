#include "cli/client.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "agent/config.hpp"
#include "cli/output.hpp"

namespace hearsay::cli {
namespace {

constexpr Duration kPatience = 2min;

std::string from_environment(const char* name, const std::string& fallback) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? fallback : value;
}

http::Remote agent_of(const Arguments& arguments) {
  std::string text = arguments.text("--agent", from_environment("HEARSAY_AGENT", "127.0.0.1"));
  if (text.ends_with('/')) text.pop_back();
  const http::Url url =
      text.find("://") == std::string::npos
          ? http::Url{.scheme = "http", .server = parse_host_port(text, kDefaultHttpPort)}
          : http::Url::parse(text, {{"http", kDefaultHttpPort}, {"https", kDefaultHttpPort}}, "--agent");
  return {url, arguments.text("--ca-file", from_environment("HEARSAY_CA_FILE", ""))};
}

}  // namespace

Options Client::options() {
  return {{"--agent", "HOST:PORT",
           "The agent to ask, after https:// if it has TLS (default: HEARSAY_AGENT, or 127.0.0.1:7451)"},
          {"--ca-file", "FILE", "PEM certificates to trust (default: HEARSAY_CA_FILE, or the system's)"},
          {"--token-file", "FILE", "The agent's token, if it has one (default: the token in HEARSAY_TOKEN)"}};
}

Client::Client(const Arguments& arguments)
    : agent_(agent_of(arguments)),
      token_(arguments.has("--token-file") ? read_token(arguments.text("--token-file"))
                                           : printable(trim(from_environment("HEARSAY_TOKEN", "")))) {}

Json Client::request(const std::string& method, const std::string& target, std::string body) const {
  http::Request request{.method = method, .target = target, .body = std::move(body)};
  if (!token_.empty()) request.headers["Authorization"] = "Bearer " + token_;
  http::Response response;
  Json json;
  try {
    response = http::exchange(agent_, request, kPatience);
    json = parse_json(response.body, "its answer");
  } catch (const std::runtime_error& error) {
    throw Failure(
        fmt::format("no agent answers at {} ({}); start one with 'hearsay agent', or give its --http "
                    "address with --agent, after https:// if it has TLS",
                    to_string(agent_.url.server), error.what()));
  }
  if (response.status == 200) return json;
  const std::string message =
      printable(json.is_object() && json.contains("error") ? json.value("error", "") : dump(json));
  if (response.status == 400 || response.status == 404 || response.status == 413) throw InputError(message);
  throw Failure(message);
}

Json Client::ask(std::string path, const Arguments& arguments, const Parameters& parameters) const {
  char separator = '?';
  for (const std::string& option : parameters) {
    const std::string parameter = column_key(option.substr(option.find_first_not_of('-')));
    for (const std::string& value : arguments.all(option))
      path += fmt::format("{}{}={}", std::exchange(separator, '&'), parameter, http::escape(value));
  }
  Json answer = get(path);
  for (const Json& warning : answer.value("warnings", Json::array())) warn(plain(warning));
  return answer;
}

std::string path_of(std::string_view collection, const std::string& name) {
  check_name(name, "a name");
  return fmt::format("/v1/{}/{}", collection, http::escape(name));
}

}  // namespace hearsay::cli
