#pragma once

#include <optional>

#include "json/json.hpp"
#include "node/watch/records.hpp"

namespace hearsay {

struct WatchDefinition {
  WatchSpec spec;
  std::optional<LinearModel> model;
};

/// Fills in the defaults, and refuses unknown keys. Throws InputError.
WatchDefinition read_watch(const Json& json);
Json write_watch(const WatchSpec& spec);
Json write_watch(const WatchDefinition& definition);

/// `coefficients` by name, and the features that were `dropped`, with why.
Json write_coefficients(const Formula& formula, const LinearModel& model,
                        const std::vector<DroppedFeature>& dropped);

}  // namespace hearsay
