#pragma once

#include <string>

#include "agent/http/message.hpp"
#include "json/json.hpp"
#include "node/streams/intake.hpp"

namespace hearsay::api {

/// Gives a body of CSV or JSON Lines to a stream: all of it, or none if this throws
/// InputError.
Json upload_rows(Intake& intake, const std::string& stream, const http::Target& target,
                 const http::Request& request);

}  // namespace hearsay::api
