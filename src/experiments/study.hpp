#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/id.hpp"
#include "core/text.hpp"
#include "json/fields.hpp"

namespace hearsay::sim {

struct Curve {
  std::string title;
  std::string x_title;
  bool logarithmic = false;
  std::vector<double> x;
  std::vector<double> y;
};

/// One algorithm's run of one case.
struct Measurement {
  std::map<std::string, double> figures;  ///< docs/simulator.md says what each means.
  std::vector<Curve> curves;
  Hash trace_hash{};  ///< Of its datagrams, if it ran nodes.

  /// Adds a point to the curve that has this title, or starts it.
  void plot(const Curve& curve, double x, double y);
};

/// A kind of experiment, which a scenario names with `study`. A new one is a folder here and a line in
/// study.cpp.
struct Study {
  struct Column {
    const char* figure;
    const char* heading;
    const char* format;
    const char* chart = nullptr;  ///< The title of a chart that compares the cases, if it deserves one.
    bool logarithmic = false;
  };

  /// Told each further share of a run as it is done.
  using Advance = std::function<void(double)>;
  /// The seed alone decides the network and the data, so that algorithms meet the same ones.
  using Run = std::function<Measurement(std::uint64_t seed, const Advance&)>;

  /// A `plan` for a study whose Setup reads a case, and whose `run` takes that, a seed and an Advance.
  template <class Setup, auto run>
  static Run plan_with(Fields settings, const std::string& algorithm) {
    return std::bind_front([](const auto& setup, const auto&... rest) { return run(*setup, rest...); },
                           std::make_shared<Setup>(std::move(settings), algorithm));
  }

  /// The same, where an Experiment is made from the first two, and run with the third.
  template <class Setup, class Experiment>
  static Run plan_with(Fields settings, const std::string& algorithm) {
    return plan_with<Setup, run_once<Setup, Experiment>>(std::move(settings), algorithm);
  }

  template <class Setup, class Experiment>
  static Measurement run_once(Setup& setup, std::uint64_t seed, const Advance& advance) {
    return Experiment(setup, seed).run(advance);
  }

  /// Throws InputError.
  static const Study& named(const std::string& name);

  std::string name;
  std::vector<std::string> algorithms;  ///< Those that run by default.
  std::vector<Column> columns;
  std::string note;
  /// Reads and checks one case, and runs nothing yet. Throws InputError.
  Run (*plan)(Fields settings, const std::string& algorithm);
};

Study watch_study();
Study quantile_study();
Study stream_study();
Study coordinate_study();
Study cluster_study();
Study peer_cluster_study();
Study site_study();
Study estimator_study();
Study chord_study();
Study upkeep_study();

}  // namespace hearsay::sim
