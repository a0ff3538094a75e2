#include "json/watch_json.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/limits.hpp"
#include "hearsay/error.hpp"
#include "json/fields.hpp"

namespace hearsay {
namespace {

// Takes what `fit regression --json` or `watch show --json` prints, or the bare coefficients.
LinearModel read_model(Json json, const Formula& formula) {
  for (const char* wrapper : {"model", "coefficients"}) {
    if (json.is_object() && json.contains(wrapper) && json[wrapper].is_object()) json = Json(json[wrapper]);
  }
  Fields coefficients(json, "the model");
  LinearModel model;
  if (formula.intercept == Intercept::kFitted) model.intercept = coefficients.required_number("intercept");
  for (const Term& feature : formula.features)
    model.slopes.push_back(coefficients.required_number(feature.name()));
  coefficients.expect_no_more();
  return model;
}

Tangents read_tangents(Fields& fields) {
  Tangents tangents{.count = static_cast<std::uint32_t>(
                        fields.whole("tangents", Tangents::kDefaultCount, 1, Tangents::kMost))};
  const std::string placement = fields.text("placement", "even");
  if (placement != "even" && placement != "lemma")
    throw InputError("the placement of tangents is even or lemma");
  tangents.by_lemma = placement == "lemma";
  if (fields.has("centre")) tangents.centre = fields.required_number("centre");
  if (fields.has("spread")) tangents.spread = fields.required_number("spread");
  return tangents;
}

}  // namespace

WatchDefinition read_watch(const Json& json) {
  Fields fields(json, "the watch");
  WatchDefinition definition;
  WatchSpec& spec = definition.spec;
  spec.rule = trim(fields.text("rule", ""));
  if (spec.rule.empty()) throw InputError("the watch needs a rule, such as \"p99(api.latency) > 300\"");
  if (fields.has("rows")) {
    if (fields.has("window"))
      throw InputError("a watch has either a time window or a number of rows, not both");
    spec.rows = fields.whole("rows", 0, 1, limits::kWindowValues);
    spec.window = fields.duration("expire", WatchSpec::kDefaultRowExpiry);
  } else {
    if (fields.has("expire")) throw InputError("only a window of rows takes an expiry");
    spec.window = fields.duration("window", WatchSpec::kDefaultWindow);
  }
  spec.pending_for = fields.duration("for", WatchSpec::kDefaultFor);
  spec.by = fields.text("by", "");
  spec.forget_after = fields.duration("forget_after", 0s);
  spec.refit = fields.flag("refit", false);
  if (!spec.refit && fields.has("refit_after"))
    throw InputError("a wait before refitting needs automatic refit to be on");
  if (spec.refit) spec.refit_after = fields.duration("refit_after", WatchSpec::kDefaultRefitAfter);
  spec.algorithm = algorithm_named(fields.text("algorithm", "lend"));
  if (spec.algorithm == Algorithm::kDremo) spec.tangents = read_tangents(fields);

  const Rule rule = spec.compile();
  if (const Json* model = fields.take("model")) {
    if (!rule.formula) throw InputError("only a rule with a formula, such as y ~ a + b, takes a model");
    definition.model = read_model(*model, *rule.formula);
  }
  fields.expect_no_more();
  return definition;
}

Json write_watch(const WatchSpec& spec) {
  Json json{{"rule", spec.rule}};
  if (spec.rows > 0) json["rows"] = spec.rows;
  json[spec.rows > 0 ? "expire" : "window"] = format_duration(spec.window);
  json["for"] = format_duration(spec.pending_for);
  if (!spec.by.empty()) json["by"] = spec.by;
  if (spec.forget_after > 0s) json["forget_after"] = format_duration(spec.forget_after);
  json["refit"] = spec.refit;
  if (spec.refit) json["refit_after"] = format_duration(spec.refit_after);
  json["algorithm"] = to_string(spec.algorithm);
  if (spec.algorithm != Algorithm::kDremo) return json;
  json.update({{"tangents", spec.tangents.count}, {"placement", spec.tangents.by_lemma ? "lemma" : "even"}});
  if (spec.tangents.centre) json["centre"] = *spec.tangents.centre;
  if (spec.tangents.spread) json["spread"] = *spec.tangents.spread;
  return json;
}

Json write_watch(const WatchDefinition& definition) {
  Json json = write_watch(definition.spec);
  if (const auto formula = definition.spec.compile().formula; formula && definition.model)
    json["model"] = write_coefficients(*formula, *definition.model, {});
  return json;
}

Json write_coefficients(const Formula& formula, const LinearModel& model,
                        const std::vector<DroppedFeature>& dropped) {
  Json coefficients = Json::object();
  if (formula.intercept == Intercept::kFitted) coefficients["intercept"] = model.intercept;
  for (std::size_t i = 0; i < formula.features.size(); ++i)
    coefficients[formula.features[i].name()] = model.slopes[i];
  Json left_out = Json::array();
  for (const DroppedFeature& feature : dropped) {
    left_out.push_back(
        {{"feature", formula.features[feature.index].name()}, {"reason", formula.explain(feature)}});
  }
  return {{"coefficients", coefficients}, {"dropped", left_out}};
}

}  // namespace hearsay
