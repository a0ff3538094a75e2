#include "experiments/scenario.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <ranges>

#include "core/text.hpp"
#include "hearsay/error.hpp"
#include "hearsay/moments.hpp"
#include "json/fields.hpp"
#include "json/toml_file.hpp"
#include "sim/parallel.hpp"

namespace hearsay::sim {
namespace {

constexpr std::size_t kMostCases = 1000;

// "a.b" and 1 give {a: {b: 1}}.
Json nested(std::string_view key, const Json& value) {
  const std::size_t dot = key.find('.');
  if (std::ranges::count(key, '.') > 2) throw InputError(fmt::format("there is no setting {}", quote(key)));
  return {{key.substr(0, dot), dot == std::string_view::npos ? value : nested(key.substr(dot + 1), value)}};
}

// A value as TOML would read it; or else as text, to spare users quotes within quotes.
Json value_of(const std::string& text) {
  try {
    return parse_toml("value = " + text, "--set").at("value");
  } catch (const InputError&) {
    return text;
  }
}

Json remove(Json& object, const char* key, Json fallback) {
  if (!object.contains(key)) return fallback;
  if (object[key].is_array() != fallback.is_array() || object[key].is_object() != fallback.is_object()) {
    throw InputError(fmt::format("in the scenario, '{}' must be like {}", key, dump(fallback)));
  }
  fallback = object[key];
  object.erase(key);
  return fallback;
}

std::string label(const Json& value) { return value.is_string() ? value.get<std::string>() : dump(value); }

void sweep(std::vector<Scenario::Case>& cases, const std::string& key, const Json& values) {
  if (values.is_object()) {
    for (const auto& inner : values.items())
      sweep(cases, key + (key.empty() ? "" : ".") + inner.key(), inner.value());
    return;
  }
  if (cases.size() * values.size() > kMostCases)
    throw InputError(fmt::format("a scenario has at most {} cases", kMostCases));
  for (const Scenario::Case& base : std::exchange(cases, {})) {
    for (const Json& value : values) {
      const std::string name = fmt::format("{}={}", key.substr(key.rfind('.') + 1), label(value));
      cases.push_back({base.name.empty() ? name : base.name + ", " + name, base.settings});
      cases.back().settings.merge_patch(nested(key, value));
    }
  }
}

// A study that runs no nodes has no datagrams to hash, so its errors stand in for them.
Hash trace_of(const Measurement& measurement) {
  if (measurement.trace_hash != Hash{}) return measurement.trace_hash;
  Json figures = measurement.figures;
  figures.erase("cpu_ms");
  return hash_of(dump(figures));
}

Json spread_of(const std::vector<Measurement>& repeats, Json& means) {
  std::map<std::string, Moments> figures;
  for (const Measurement& repeat : repeats) {
    for (const auto& [name, value] : repeat.figures) figures[name].add(value);
  }
  Json deviations = Json::object();
  for (const auto& [name, moments] : figures) {
    means[name] = moments.mean;
    if (moments.weight > 1) deviations[name] = std::sqrt(moments.squares / (moments.weight - 1));
  }
  return deviations;
}

}  // namespace

Scenario Scenario::read(const std::string& path, const std::vector<std::string>& overrides) {
  Json file = read_toml(path, "the scenario");
  Json forced = Json::object();
  for (const std::string& text : overrides) {
    const auto [key, value] = parse_assignment(text, "--set");
    forced.merge_patch(nested(key, value_of(value)));
  }
  file.merge_patch(forced);
  for (const char* key : {"title", "study", "algorithms", "repeats", "only", "cases", "sweep"})
    forced.erase(key);

  Scenario scenario{.title = label(remove(file, "title", path)),
                    .study = &Study::named(label(remove(file, "study", "watches"))),
                    .repeats = parse_whole(label(remove(file, "repeats", 1)), "repeats", 1, 1000)};
  if (file.contains("algorithms") && file["algorithms"].is_string())
    file["algorithms"] = Json::array({file["algorithms"]});
  for (const Json& name : remove(file, "algorithms", scenario.study->algorithms))
    scenario.algorithms.push_back(label(name));
  const std::string only = label(remove(file, "only", ""));
  const Json sweeps = remove(file, "sweep", Json::object());
  for (Json variation : remove(file, "cases", Json::array({Json::object()}))) {
    scenario.cases.push_back({label(remove(variation, "name", "")), file});
    scenario.cases.back().settings.merge_patch(variation);
  }
  sweep(scenario.cases, "", sweeps);
  if (!only.empty()) std::erase_if(scenario.cases, [&](const Case& one) { return one.name != only; });
  if (scenario.cases.empty() || scenario.algorithms.empty())
    throw InputError("the scenario leaves no case or no algorithm to run");
  for (Case& one : scenario.cases) {
    if (one.name.empty()) one.name = "all";
    one.settings.merge_patch(forced);
    for (const std::string& algorithm : scenario.algorithms) std::ignore = scenario.plan(one, algorithm);
  }
  return scenario;
}

Study::Run Scenario::plan(const Case& one, const std::string& algorithm) const {
  return study->plan(Fields(one.settings, "the scenario"), algorithm);
}

Measurements run_scenario(const Scenario& scenario, std::uint64_t seed,
                          const std::function<void(double)>& progress) {
  const std::size_t algorithms = scenario.algorithms.size();
  Measurements measurements(scenario.cases.size(),
                            std::vector(algorithms, std::vector<Measurement>(scenario.repeats)));
  const std::size_t runs = scenario.cases.size() * algorithms * scenario.repeats;
  std::mutex mutex;
  double finished = 0;
  const auto advance = [&](double share) {
    const std::scoped_lock lock(mutex);
    progress((finished += share) / static_cast<double>(runs));
  };
  // Scenarios list their largest cases last, and starting with those keeps every core busy to the end.
  in_parallel(runs, [&](std::size_t index) {
    const std::size_t run = runs - 1 - index;
    const std::size_t repeat = run % scenario.repeats;
    const std::size_t algorithm = run / scenario.repeats % algorithms;
    const std::size_t one = run / scenario.repeats / algorithms;
    measurements[one][algorithm][repeat] =
        scenario.plan(scenario.cases[one], scenario.algorithms[algorithm])(seed + repeat, advance);
  });
  return measurements;
}

Json summarise(const Scenario& scenario, const Measurements& measurements) {
  Json summary{{"title", scenario.title}, {"study", scenario.study->name}, {"repeats", scenario.repeats}};
  Moments log_ratio;
  std::uint64_t trace = 0;
  for (std::size_t one = 0; one < scenario.cases.size(); ++one) {
    Json workload{{"name", scenario.cases[one].name}};
    Json figures;
    for (std::size_t algorithm = 0; algorithm < scenario.algorithms.size(); ++algorithm) {
      const std::string& name = scenario.algorithms[algorithm];
      const std::vector<Measurement>& repeats = measurements[one][algorithm];
      const Json deviations = spread_of(repeats, figures[name]);
      if (!deviations.empty()) figures[name]["deviations"] = deviations;
      if (figures[name].contains("messages"))
        workload[name] = std::llround(figures[name].value("messages", 0.0));
      for (const Measurement& repeat : repeats) trace = (trace * 31) + bits(trace_of(repeat));
    }
    if (workload.contains("dremo") && workload.contains("lend")) {
      // A run with no message at all counts as one, so that the ratio stays finite.
      workload["ratio"] =
          std::max(1.0, workload.value("dremo", 0.0)) / std::max(1.0, workload.value("lend", 0.0));
      log_ratio.add(std::log(workload.value("ratio", 1.0)));
    }
    workload["figures"] = figures;
    summary["workloads"].push_back(workload);
  }
  if (log_ratio.weight > 0) summary["geometric_mean_ratio"] = std::exp(log_ratio.mean);
  summary["trace_hash"] = fmt::format("{:016x}", trace);
  return summary;
}

}  // namespace hearsay::sim
