#pragma once

#include "agent/http/message.hpp"
#include "agent/http/url.hpp"
#include "core/time.hpp"

namespace hearsay::http {

struct Remote {
  Url url;
  std::string authority_file;  ///< For https; with none, the system's authorities are trusted.
};

enum class Wanted : std::uint8_t { kHeaders, kBody };

/// One request on a connection of its own, and blocking. The request's target follows the URL's. Throws
/// Failure with the cause.
Response exchange(const Remote& remote, const Request& request, Duration time_allowed,
                  Wanted wanted = Wanted::kBody);

}  // namespace hearsay::http
