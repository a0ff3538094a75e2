#pragma once

#include <string>

#include "agent/http/message.hpp"
#include "json/json.hpp"
#include "node/watch/watch_set.hpp"

namespace hearsay::api {

/// Gives a body of CSV or JSON Lines to the watches of a stream: all of it, or none if this throws
/// InputError.
Json upload_rows(WatchSet& watches, const std::string& stream, const http::Target& target,
                 const http::Request& request);

}  // namespace hearsay::api
