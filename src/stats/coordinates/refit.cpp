#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <vector>

#include "core/random.hpp"
#include "stats/coordinates/methods.hpp"

// Vivaldi forgets each sample as soon as it has used it. This keeps the last few, and on each new one takes a
// damped Gauss-Newton step on all of them. No constant here has a unit, so a LAN behaves as the internet
// does.
namespace hearsay {
namespace {

constexpr std::size_t kRemembered = 32;
constexpr double kDamping = 0.25;
constexpr double kHeightDamping = 4;
constexpr double kTether = 3;
constexpr int kPosition = 8;
constexpr int kShortcut = 4;
constexpr int kUnknowns = kPosition + kShortcut + 1;

using Vector = Eigen::Matrix<double, kUnknowns, 1>;
using Matrix = Eigen::Matrix<double, kUnknowns, kUnknowns>;

// The height is last.
Vector vector_of(const Coordinate& coordinate) {
  Vector vector;
  std::ranges::copy(coordinate.shortcut, std::ranges::copy(coordinate.position, vector.begin()).out);
  vector[kUnknowns - 1] = coordinate.height;
  return vector;
}

class Refit final : public Locator {
 public:
  explicit Refit(std::uint64_t seed) : random_(seed) {}

 private:
  struct Sample {
    std::uint64_t peer = 0;
    std::uint64_t number = 0;
    double round_trip = 0;
    Eigen::Matrix<float, kUnknowns, 1> theirs;
  };

  void update(std::uint64_t peer, const Coordinate& theirs, double round_trip) override {
    const auto count = static_cast<double>(samples_);
    const double usual = usual_round_trip(round_trip);
    if (samples_ == 1) leave_origin(round_trip);
    const double miss = std::abs(predict_round_trip(own_, theirs) - round_trip) / (round_trip + (usual / 25));
    own_.error = std::max(0.001, std::lerp(own_.error, std::min(1.0, miss), std::max(0.02, 1 / (count + 1))));
    remember({peer, samples_, round_trip, vector_of(theirs).cast<float>()});

    // Long steps find the place, and short ones average out the noise.
    const double age = count / 100 * std::max(1.0, count / 200);
    const Vector step = std::max(0.02, 0.8 / (1 + age)) * solve(usual);
    for (int i = 0; i < kPosition; ++i) own_.position[i] += step[i];
    for (int i = 0; i < kShortcut; ++i) own_.shortcut[i] += step[kPosition + i];
    own_.height = std::max(0.0, own_.height + step[kUnknowns - 1]);
  }

  [[nodiscard]] double usual_round_trip(double latest) const {
    std::vector<double> all{latest};
    std::ranges::transform(memory_, std::back_inserter(all), &Sample::round_trip);
    const auto middle = all.begin() + (std::ssize(all) / 2);
    std::ranges::nth_element(all, middle);
    return *middle;
  }

  void leave_origin(double round_trip) {
    boost::random::normal_distribution<double> nudge(0, round_trip / 100);
    for (double& length : own_.position) length = nudge(random_);
    for (double& length : own_.shortcut) length = nudge(random_);
    own_.height = round_trip / 10;
  }

  void remember(const Sample& sample) {
    std::erase_if(memory_, [&](const Sample& old) { return old.peer == sample.peer; });
    if (memory_.size() == kRemembered) memory_.erase(memory_.begin());
    memory_.push_back(sample);
  }

  [[nodiscard]] Vector solve(double usual) const {
    const auto count = static_cast<double>(samples_);
    const Vector own = vector_of(own_);
    Matrix normal = Matrix::Zero();
    Vector pull = Vector::Zero();
    double weights = 0;
    for (const Sample& sample : memory_) {
      const Vector theirs = sample.theirs.cast<double>();
      Vector gradient = own - theirs;
      const double apart = gradient.head<kPosition>().norm();
      const double saved = gradient.segment<kShortcut>(kPosition).norm();
      const double predicted = apart - saved + own_.height + theirs[kUnknowns - 1];
      gradient.head<kPosition>() /= apart + (usual * 1e-9);
      gradient.segment<kShortcut>(kPosition) /= -(saved + (usual * 1e-9));
      gradient[kUnknowns - 1] = 1;

      // Relative errors count, outliers hardly do, and a peer's coordinate goes stale while the fleet is
      // young.
      const double residual = sample.round_trip - predicted;
      const double scale = ((sample.round_trip + std::max(0.0, predicted)) / 2) + usual;
      const double surprise = residual / (0.3 * own_.error * scale);
      const double staleness = 1 + (static_cast<double>(samples_ - sample.number) / (1 + (count / 12)));
      const double weight = 1 / (scale * scale * (1 + (surprise * surprise)) * staleness * staleness);
      normal.noalias() += weight * gradient * gradient.transpose();
      pull += weight * residual * gradient;
      weights += weight;

      // Position and shortcut can cancel, and height can stand in for position. Neighbours could then predict
      // the rest well from far apart, and no clustering would find their site. So tethers keep a node within
      // a few round trips of each peer, and of the ground.
      const double slack = kTether * sample.round_trip;
      const auto tension = [&](double length) {
        return length <= slack
                   ? 0
                   : kDamping * (1 - (slack / length)) / std::pow((sample.round_trip + usual) * staleness, 2);
      };
      const double to_peer = tension((own - theirs).norm());
      const double to_ground = kHeightDamping * tension(own_.height);
      normal.diagonal().array() += to_peer;
      normal(kUnknowns - 1, kUnknowns - 1) += to_ground;
      pull += to_peer * (theirs - own);
      pull[kUnknowns - 1] -= to_ground * own_.height;
    }
    // The shortcut is held back at first, so that it takes only what the position cannot explain.
    Vector damping = Vector::Ones();
    damping.segment<kShortcut>(kPosition).setConstant(1 + (700 / count));
    damping[kUnknowns - 1] = kHeightDamping;
    normal.diagonal() += kDamping * weights * damping;
    return normal.llt().solve(pull);
  }

  Random random_;
  std::vector<Sample> memory_;  // Oldest first, one for each peer.
};

}  // namespace

std::unique_ptr<Locator> make_refit(std::uint64_t seed) { return std::make_unique<Refit>(seed); }

}  // namespace hearsay
