#pragma once

#include "agent/http/message.hpp"
#include "agent/ingest/otlp_receiver.hpp"

namespace hearsay::api {

/// `POST /v1/metrics`. Replies in the request's own encoding, refusals included. A refused request has no
/// effect.
http::Response export_metrics(const http::Request& request, ingest::OtlpReceiver& receiver, Time now,
                              Intake& intake);

}  // namespace hearsay::api
