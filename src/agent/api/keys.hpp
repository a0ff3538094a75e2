#pragma once

#include "agent/api/call.hpp"

/// No answer has a key in it, only fingerprints.
namespace hearsay::api {

void list_keys(const Call& call);
void install_key(const Call& call);
void use_key(const Call& call);
void remove_key(const Call& call);

}  // namespace hearsay::api
