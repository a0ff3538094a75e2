#pragma once

#include "agent/api/call.hpp"

namespace hearsay::api {

/// Gives a body of CSV or JSON Lines to a stream: all of it, or none if it is refused.
void upload_rows(const Call& call);

}  // namespace hearsay::api
