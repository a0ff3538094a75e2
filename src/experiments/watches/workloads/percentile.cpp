#include "experiments/watches/workload.hpp"

namespace hearsay::sim {
namespace {

// Latencies, of which a fixed share is over the limit of a p99 rule.
class PercentileWorkload final : public Workload {
 public:
  explicit PercentileWorkload(Fields& fields)
      : rows_(fields.whole("rows", 600, 1, 100'000)),
        rate_(fields.whole("rows_per_second", 10, 1, 100'000)),
        slow_share_(fields.number("slow_share", 0.007, 0, 1)) {
    read_schedule(fields, {.epoch = 500s, .epochs = 4, .sub_epoch = 20s});
  }

  [[nodiscard]] std::vector<Json> watches() const override {
    return {{{"rule", "p99(latency) > 300"}, {"rows", rows_}}};
  }

  void start(Stage& stage) override {
    for (Host host = 0; host < stage.nodes; ++host) {
      feed(stage, host, rows_);
      stage.every(1s, stage.random.between(0s, 1s), [this, host, &stage] { feed(stage, host, rate_); });
    }
  }

 private:
  void feed(Stage& stage, Host host, std::size_t count) {
    std::vector<double>& values = batch_.numbers["value"];
    batch_.size = count;
    values.resize(count);
    for (double& value : values)
      value = stage.random.between(20.0, 280.0) + (stage.random.chance(slow_share_) ? 300 : 0);
    stage.feed(host, "latency", batch_);
  }

  std::size_t rows_;
  std::size_t rate_;
  double slow_share_;
  Rows batch_;
};

}  // namespace

std::unique_ptr<Workload> make_percentile_workload(Fields& fields) {
  return std::make_unique<PercentileWorkload>(fields);
}

}  // namespace hearsay::sim
