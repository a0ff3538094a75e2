#pragma once

#include "agent/api/call.hpp"

/// The routes that ask about streams.
namespace hearsay::api {

void get_quantiles(const Call& call);
void get_histogram(const Call& call);
void list_streams(const Call& call);

}  // namespace hearsay::api
