#include "experiments/watches/workload.hpp"

#include <array>

namespace hearsay::sim {

void Stage::every(Duration period, Duration first, std::function<void()> action) {
  simulation.at(simulation.now() + first, [this, period, action = std::move(action)]() mutable {
    action();
    every(period, period, std::move(action));
  });
}

std::unique_ptr<Workload> Workload::make(Fields fields) {
  constexpr std::array kMakers{make_regression_workload, make_percentile_workload, make_file_workload,
                               make_services_workload};
  auto workload = kMakers.at(fields.choice("kind", {"regression", "percentile", "file", "services"}))(fields);
  fields.expect_no_more();
  return workload;
}

void Workload::read_schedule(Fields& fields, const Schedule& defaults) {
  schedule = {.epoch = fields.duration("epoch", defaults.epoch),
              .epochs = fields.whole("epochs", defaults.epochs, 2, 10'000),
              .sub_epoch = fields.duration("sub_epoch", defaults.sub_epoch)};
  if (schedule.sub_epoch < 1s || schedule.epoch < schedule.sub_epoch) {
    throw InputError("in [workload], a sub-epoch lasts from 1s up to the length of an epoch");
  }
}

}  // namespace hearsay::sim
