#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "experiments/recording.hpp"
#include "experiments/watches/workload.hpp"
#include "json/watch_json.hpp"

namespace hearsay::sim {
namespace {

// A recorded file, a period to an epoch, watched with the model of its first period.
class FileWorkload final : public Workload {
 public:
  explicit FileWorkload(Fields& fields) : watch_{{"rule", fields.text("rule", "")}} {
    const std::string path = fields.text("file", "");
    if (path.empty()) throw InputError("this scenario needs data: add --set workload.file=FILE");
    const WatchSpec spec = read_watch(watch_).spec;
    rule_ = spec.compile();
    const RecordingOptions options{.time_column = fields.text("time", "time"),
                                   .period = fields.text("every", "month"),
                                   .node_column = fields.text("node_column", "")};
    recording_ = Recording::read(Input::open(path), spec, options);
    read_schedule(fields, {.epoch = 500s, .epochs = recording_.periods.size(), .sub_epoch = 20s});
    schedule.epochs = std::min(schedule.epochs, recording_.periods.size());
    if (schedule.epochs < 2)
      throw InputError(fmt::format("{} must span at least two periods", printable(path)));
    watch_["window"] = format_duration(schedule.epoch);
    if (rule_.formula) fit_first_period(*rule_.formula);
    alter(fields.whole("altered_epoch", 0, 0, schedule.epochs), fields.number("altered_by", 0.2, 0, 1));
  }

  [[nodiscard]] std::vector<Json> watches() const override { return {watch_}; }
  [[nodiscard]] std::optional<std::pair<double, double>> target() const override { return target_; }

  void start(Stage& stage) override {
    for (std::size_t period = 0; period < schedule.epochs; ++period) {
      stage.simulation.at(stage.simulation.now() + (schedule.epoch * period), [this, period, &stage] {
        recording_.deal(period, stage.nodes, rule_, stage.feed);
      });
    }
  }

 private:
  void fit_first_period(const Formula& formula) {
    RegressionSummary summary(formula.features.size());
    for (const std::size_t row : recording_.periods.front().rows) {
      std::vector<double> values;
      for (const Term& term : formula.row_terms())
        values.push_back(term.apply(recording_.rows.numbers.at(column_key(term.column))[row]));
      if (std::ranges::none_of(values, [](double value) { return std::isnan(value); })) summary.add(values);
    }
    watch_["model"] = write_coefficients(formula, summary.fit(formula.intercept).model, {});
    target_ = {summary.target().mean, std::sqrt(summary.target().squares / summary.target().weight)};
  }

  // The paper's injected fault: each target of one period goes up or down by a share of itself.
  void alter(std::size_t epoch, double share) {
    const std::vector<Term>& terms = rule_.sources.front().terms;
    if (epoch == 0 || terms.empty()) return;
    Random coin(epoch);
    std::vector<double>& targets = recording_.rows.numbers.at(column_key(terms.back().column));
    for (const std::size_t row : recording_.periods[epoch - 1].rows)
      targets[row] *= coin.chance(0.5) ? 1 + share : 1 - share;
  }

  Json watch_;
  Rule rule_;
  Recording recording_;
  std::optional<std::pair<double, double>> target_;
};

}  // namespace

std::unique_ptr<Workload> make_file_workload(Fields& fields) {
  return std::make_unique<FileWorkload>(fields);
}

}  // namespace hearsay::sim
