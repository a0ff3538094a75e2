#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/address.hpp"

namespace hearsay::http {

/// SCHEME://[USER:PASSWORD@]HOST[:PORT][/PATH]
struct Url {
  /// `ports` has each scheme that is allowed, with its default port. Throws InputError, whose message never
  /// repeats the URL, since it may hold a secret.
  static Url parse(std::string_view text, const std::map<std::string, std::uint16_t>& ports,
                   std::string_view what);
  static Url of_web(std::string_view text, std::string_view what) {
    return parse(text, {{"http", 80}, {"https", 443}}, what);
  }

  /// Safe to log: a path can be a secret too.
  [[nodiscard]] std::string origin() const { return scheme + "://" + to_string(server); }
  [[nodiscard]] std::string whole() const;
  bool operator==(const Url& other) const { return whole() == other.whole(); }

  std::string scheme;
  std::string credentials;  ///< As written.
  HostPort server;
  std::string target;
};

/// Overwrites whatever could be a secret in a word that is or ends with a URL.
void blot_url(char* word);

}  // namespace hearsay::http
