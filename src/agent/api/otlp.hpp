#pragma once

#include "agent/api/call.hpp"

namespace hearsay::api {

/// `POST /v1/metrics`. Replies in the request's own encoding, refusals included. A refused request has no
/// effect.
void export_metrics(const Call& call);

}  // namespace hearsay::api
