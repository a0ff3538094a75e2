#pragma once

#include <memory>

#include "agent/http/message.hpp"
#include "core/address.hpp"
#include "core/time.hpp"

namespace hearsay::http {

/// Makes one request on a connection of its own, and waits for the response.
/// Throws Failure with the bare cause, such as "Connection refused".
Response exchange(const HostPort& server, const Request& request, Duration time_allowed);

}  // namespace hearsay::http
