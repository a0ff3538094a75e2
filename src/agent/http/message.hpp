#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/labels.hpp"

namespace hearsay::http {

struct Request {
  std::string method;
  std::string target;
  std::map<std::string, std::string> headers;  ///< Names in lower case.
  std::string body;

  [[nodiscard]] std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }

  /// The body, unzipped if it says that it is zipped. Throws InputError, or TooLarge.
  [[nodiscard]] std::string plain_body() &&;
};

struct Response {
  unsigned status = 200;
  std::string body;
  std::string content_type = "application/json";
  std::map<std::string, std::string> headers;  ///< Of one that was received, with names in lower case.
};

using Respond = std::function<void(Response)>;

/// A request's target, decoded.
struct Target {
  /// Throws InputError.
  static Target parse(std::string_view text);

  [[nodiscard]] std::vector<std::string> all(const std::string& parameter) const;
  [[nodiscard]] std::string one(const std::string& parameter) const;

  // These throw InputError.
  /// A misspelt filter must not pass for none.
  void expect_only(const std::vector<std::string>& parameters) const;
  [[nodiscard]] std::vector<LabelFilter> filters() const;
  [[nodiscard]] bool is_via_gossip() const;

  std::vector<std::string> path;
  std::multimap<std::string, std::string> query;
};

/// Makes any text one segment of a path, or one value of a query.
std::string escape(std::string_view text);
/// `plus` is what a plus sign stands for. Throws InputError.
std::string unescape(std::string_view text, char plus);
std::string lower_case(std::string_view name);

Response error_response(unsigned status, std::string_view message);

}  // namespace hearsay::http
