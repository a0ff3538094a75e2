#include "json/weibull_json.hpp"

namespace hearsay {

Json write_weibull(const Weibull& weibull, const std::string& unit) {
  return {{"shape", weibull.shape},
          {"scale" + unit, weibull.scale},
          {"mean" + unit, weibull.mean()},
          {"median" + unit, weibull.quantile(0.5)}};
}

Json write_weibull(const WeibullFit& fit, const std::string& unit) {
  const auto ends = [](const WeibullFit::Interval& bounds) { return Json::array({bounds.low, bounds.high}); };
  Json json = write_weibull(fit.weibull, unit);
  json["intervals"] = {
      {"shape", ends(fit.shape)}, {"scale" + unit, ends(fit.scale)}, {"mean" + unit, ends(fit.mean)}};
  return json;
}

}  // namespace hearsay
