#pragma once

#include <string>
#include <tuple>

#include "core/labels.hpp"

namespace hearsay::alerts {

/// One incident, from when it fires until it resolves.
struct Alert {
  Labels labels;         ///< Its identity, the same at every sender and for its whole life.
  std::string incident;  ///< Tells it from earlier alerts with these labels, and is the same at every sender.
  Labels annotations;

  static auto fields(auto& self) { return std::tie(self.labels, self.incident, self.annotations); }
};

}  // namespace hearsay::alerts
