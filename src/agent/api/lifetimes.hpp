#pragma once

#include "agent/api/call.hpp"

namespace hearsay::api {

void get_lifetimes(const Call& call);

}  // namespace hearsay::api
