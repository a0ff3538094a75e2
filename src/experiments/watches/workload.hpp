#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "json/fields.hpp"
#include "sim/simulation.hpp"

namespace hearsay::sim {

/// Where a workload plays.
struct Stage {
  Simulation& simulation;
  std::size_t nodes;
  /// The workload's own stream, so that its rows are the same whatever the algorithm does.
  Random random;
  /// Does nothing to a host that is down.
  std::function<void(Host, const std::string& stream, const Rows&)> feed;

  /// Runs the action from `first` on, for as long as the simulation does.
  void every(Duration period, Duration first, std::function<void()> action);
};

/// A scenario's `[workload]`: watches, and the rows that they see over time.
class Workload {
 public:
  /// Time is cut into epochs, in each of which the data has one distribution. The first is not measured.
  struct Schedule {
    Duration epoch{};
    std::size_t epochs = 0;
    Duration sub_epoch{};  ///< The unit of time for rates of messages.
  };

  /// Throws InputError.
  static std::unique_ptr<Workload> make(Fields fields);

  Workload() = default;
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  virtual ~Workload() = default;

  /// As the HTTP API takes them.
  [[nodiscard]] virtual std::vector<Json> watches() const = 0;
  /// The mean and the standard deviation of the target, where DReMo's tangents are best placed.
  [[nodiscard]] virtual std::optional<std::pair<double, double>> target() const { return std::nullopt; }
  /// Begins feeding now. The workload and the stage must outlive the run.
  virtual void start(Stage& stage) = 0;

  Schedule schedule;

 protected:
  void read_schedule(Fields& fields, const Schedule& defaults);
};

// In workloads/, one file for each.
std::unique_ptr<Workload> make_regression_workload(Fields& fields);
std::unique_ptr<Workload> make_percentile_workload(Fields& fields);
std::unique_ptr<Workload> make_file_workload(Fields& fields);
std::unique_ptr<Workload> make_services_workload(Fields& fields);

}  // namespace hearsay::sim
