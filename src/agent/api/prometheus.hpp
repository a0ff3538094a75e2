#pragma once

#include "agent/api/call.hpp"

/// The API's answers in Prometheus's text format. What users have named goes only into labels' values.
namespace hearsay::api {

void get_agent_metrics(const Call& call);
void get_fleet_metrics(const Call& call);

}  // namespace hearsay::api
