#include "json/distribution_json.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "hearsay/error.hpp"

namespace hearsay {
namespace {

double read_quantile(std::string_view given) {
  std::string text = column_key(given);
  const bool is_percent = text.starts_with('p') || text.ends_with('%');
  if (is_percent) text = text.substr(text.starts_with('p') ? 1 : 0, text.size() - 1) + "e-2";
  const double q = given.starts_with('-') ? -1 : parse_number(text).value_or(-1);
  if (q < 0 || q > 1)
    throw InputError(fmt::format("a quantile is from 0 to 1, such as 0.99 or p99, not {}", quote(given)));
  return q;
}

// JSON has no infinity, and a bucket with no end gives no bound.
Json bound(double value) { return std::isfinite(value) ? Json(value) : Json(); }

Json write_range(const Distribution& distribution, double scale) {
  // Gossip's count is an estimate, and a fraction would only suggest more than it knows.
  const double count = scale == 1 ? distribution.weight() : std::round(distribution.weight() * scale);
  return {{"count", write_weight(count)},
          {"min", distribution.empty() ? Json() : bound(distribution.min())},
          {"max", distribution.empty() ? Json() : bound(distribution.max())}};
}

}  // namespace

std::vector<double> read_quantiles(const std::vector<std::string>& texts) {
  if (texts.empty()) return {0.5, 0.9, 0.95, 0.99, 0.999};
  if (texts.size() > limits::kQuantiles)
    throw InputError(fmt::format("ask for at most {} quantiles at once", limits::kQuantiles));
  std::vector<double> quantiles;
  quantiles.reserve(texts.size());
  for (const std::string& text : texts) quantiles.push_back(read_quantile(text));
  return quantiles;
}

Json write_weight(double weight) {
  return weight == std::floor(weight) && weight < 0x1p63 ? Json(static_cast<std::uint64_t>(weight))
                                                         : Json(weight);
}

Json write_quantiles(const Distribution& distribution, const std::vector<double>& quantiles, double scale) {
  Json json = write_range(distribution, scale);
  for (const double q : quantiles) {
    const Quantile found = distribution.empty() ? Quantile{NAN, NAN, NAN} : distribution.quantile(q);
    json["quantiles"].push_back(
        {{"q", q}, {"value", bound(found.value)}, {"low", bound(found.low)}, {"high", bound(found.high)}});
  }
  return json;
}

Binning Binning::read(const std::string& bins, const std::string& kind) {
  Binning binning;
  if (!bins.empty()) binning.bins = parse_whole(bins, "the number of bins", 1, limits::kQuantiles);
  if (!kind.empty())
    binning.equal_width = parse_choice(kind, "a histogram's kind", {"equal-width", "equal-probability"}) == 0;
  return binning;
}

Json write_histogram(const Distribution& distribution, const Binning& binning, double scale) {
  Json json = write_range(distribution, scale);
  json["kind"] = binning.equal_width ? "equal-width" : "equal-probability";
  json["bins"] = Json::array();
  if (distribution.empty()) return json;
  const double total = json.at("count");
  double share = 0;
  double counted = 0;
  for (const Bin& bin : binning.equal_width ? distribution.equal_width(binning.bins)
                                            : distribution.equal_probability(binning.bins)) {
    // Rounding the running total keeps whole counts whole, and their sum exact.
    share += bin.share;
    const double reached = json["count"].is_number_integer() ? std::round(share * total) : share * total;
    json["bins"].push_back(
        {{"low", bound(bin.low)},
         {"high", bound(bin.high)},
         {"count", write_weight(std::max(0.0, reached - std::exchange(counted, reached)))}});
  }
  return json;
}

}  // namespace hearsay
