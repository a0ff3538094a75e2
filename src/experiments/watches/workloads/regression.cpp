#include <fmt/core.h>

#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <numbers>

#include "experiments/watches/workload.hpp"

namespace hearsay::sim {
namespace {

constexpr double kMean = 2;
constexpr double kSpread = 10;
// In an unlike fleet, this share of each feature's variance lies between the nodes.
constexpr double kBetweenNodes = 0.875;

// The DReMo paper's synthetic data: a linear relation with Gaussian features and noise. In even epochs its
// weights turn, keeping their length, until the watched model's R² is `r2_low`.
class RegressionWorkload final : public Workload {
 public:
  explicit RegressionWorkload(Fields& fields)
      : features_(fields.whole("features", 2, 2, RegressionSummary::kMaxFeatures)),
        rows_(fields.whole("rows", 75, 5, 100'000)),
        threshold_(fields.number("threshold", 0.5, 0, 1)),
        r2_high_(fields.number("r2_high", 0.7429, 0.01, 1)),
        r2_low_(fields.number("r2_low", 0.2451, -3 * r2_high_, r2_high_)),
        change_(static_cast<Change>(fields.choice("change", {"alternate", "never", "random"}))),
        unlike_(fields.flag("unlike_nodes", false)),
        streamed_(fields.flag("streamed", false)) {
    read_schedule(fields, {.epoch = 500s, .epochs = 5, .sub_epoch = 20s});
  }

  [[nodiscard]] std::vector<Json> watches() const override {
    std::vector<std::string> names;
    Json model{{"intercept", kMean}};
    for (const double weight : weights_at(0)) model[names.emplace_back(name_of(names.size()))] = weight;
    return {{{"rule", fmt::format("r2(data, y ~ {}) < {}", join(names, " + "), threshold_)},
             {"rows", rows_},
             {"model", model}}};
  }

  [[nodiscard]] std::optional<std::pair<double, double>> target() const override {
    return std::pair(kMean, kSpread);
  }

  void start(Stage& stage) override {
    draw_nodes(stage);
    weights_ = weights_at(0);
    for (Host host = 0; host < stage.nodes; ++host) feed(stage, host, rows_);
    stage.every(schedule.epoch, schedule.epoch - 1us, [this, &stage] { next_epoch(stage.random); });
    // Either way, a fifth of each node's rows is replaced in each sub-epoch.
    const std::size_t replaced = rows_ / 5;
    const Duration period = streamed_ ? schedule.sub_epoch / static_cast<int>(replaced) : schedule.sub_epoch;
    for (Host host = 0; host < stage.nodes; ++host) {
      stage.every(period, streamed_ ? stage.random.between(0s, period) : period,
                  [=, this, &stage] { feed(stage, host, streamed_ ? 1 : replaced); });
    }
  }

 private:
  enum class Change : std::uint8_t { kAlternate, kNever, kRandom };

  static std::string name_of(std::size_t feature) { return fmt::format("x{}", feature + 1); }

  // In the plane of two perpendicular directions, each of which involves every feature.
  [[nodiscard]] std::vector<double> weights_at(double angle) const {
    const auto count = static_cast<double>(features_);
    std::vector<double> weights;
    for (std::size_t i = 0; i < features_; ++i) {
      const double phase = std::numbers::pi * static_cast<double>(i) / count;
      weights.push_back(kSpread * std::sqrt(2 * r2_high_ / count) * std::cos(phase - angle));
    }
    return weights;
  }

  void next_epoch(Random& random) {
    if (change_ == Change::kRandom) angle_ += random.between(0.5, 1.5) * std::numbers::pi;
    if (change_ == Change::kAlternate)
      angle_ = angle_ == 0 ? std::acos(1 - ((r2_high_ - r2_low_) / (2 * r2_high_))) : 0;
    weights_ = weights_at(angle_);
  }

  // Each trait is scaled to its exact mean square, so that the fleet has the R² that was asked for.
  void draw_nodes(Stage& stage) {
    traits_.assign(features_ + 1, std::vector<double>(stage.nodes));
    for (std::size_t trait = 0; trait <= features_; ++trait) {
      const bool is_noise = trait == features_;
      Moments moments;
      for (double& value : traits_[trait]) {
        const double drawn = normal_(stage.random);
        moments.add(value = is_noise ? std::exp(0.5 * drawn) : drawn);
      }
      const double centre = is_noise ? 0 : moments.mean;
      const double size = std::sqrt(moments.squares_about(centre) / moments.weight);
      for (double& value : traits_[trait])
        value = unlike_ && size > 0 ? (value - centre) / size : static_cast<double>(is_noise);
    }
  }

  void feed(Stage& stage, Host host, std::size_t count) {
    const double within = unlike_ ? std::sqrt(1 - kBetweenNodes) : 1;
    const double noise = kSpread * std::sqrt(1 - r2_high_) * traits_[features_][host];
    std::vector<double>& targets = batch_.numbers["y"];
    batch_.size = count;
    targets.resize(count);
    for (double& y : targets) y = kMean + (noise * normal_(stage.random));
    for (std::size_t feature = 0; feature < features_; ++feature) {
      std::vector<double>& column = batch_.numbers[name_of(feature)];
      column.resize(count);
      for (std::size_t row = 0; row < count; ++row) {
        column[row] = (std::sqrt(kBetweenNodes) * traits_[feature][host]) + (within * normal_(stage.random));
        targets[row] += weights_[feature] * column[row];
      }
    }
    stage.feed(host, "data", batch_);
  }

  std::size_t features_;
  std::size_t rows_;
  double threshold_;
  double r2_high_;
  double r2_low_;
  Change change_;
  bool unlike_;
  bool streamed_;
  double angle_ = 0;
  std::vector<double> weights_;
  std::vector<std::vector<double>> traits_;  // Each feature's mean, and then the scale of the noise, by node.
  Rows batch_;
  boost::random::normal_distribution<double> normal_;
};

}  // namespace

std::unique_ptr<Workload> make_regression_workload(Fields& fields) {
  return std::make_unique<RegressionWorkload>(fields);
}

}  // namespace hearsay::sim
