#pragma once

#include "agent/api/call.hpp"

/// The routes that ask where nodes are.
namespace hearsay::api {

void get_round_trip(const Call& call);
void get_nearest(const Call& call);
void get_sites(const Call& call);
void get_coordinates(const Call& call);
void get_placement(const Call& call);

}  // namespace hearsay::api
