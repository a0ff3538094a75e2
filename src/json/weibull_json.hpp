#pragma once

#include <string>

#include "hearsay/weibull.hpp"
#include "json/json.hpp"

namespace hearsay {

/// `unit` ends the names of the lengths of time, as in "mean_s".
Json write_weibull(const Weibull& weibull, const std::string& unit);
/// The same, with "intervals".
Json write_weibull(const WeibullFit& fit, const std::string& unit);

}  // namespace hearsay
