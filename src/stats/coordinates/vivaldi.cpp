#include <algorithm>
#include <map>
#include <numeric>
#include <vector>

#include "core/random.hpp"
#include "stats/coordinates/methods.hpp"

// The two baselines: Vivaldi, by Dabek, Cox, Kaashoek and Morris, as the slides have it and as Serf does.
namespace hearsay {
namespace {

// Both c_c and c_e.
constexpr double kGain = 0.25;
constexpr double kTiny = 1e-3;

class Spring : public Locator {
 protected:
  Spring(std::uint64_t seed, std::size_t dimensions) : random_(seed), dimensions_(dimensions) {}

  // Updates the error, and says how far to move away from the peer.
  double relax(const Coordinate& theirs, double round_trip) {
    const double miss = round_trip - predict_round_trip(own_, theirs);
    const double weight = own_.error / std::max(own_.error + theirs.error, 1e-6);
    own_.error += kGain * weight * ((std::abs(miss) / round_trip) - own_.error);
    return kGain * weight * miss;
  }

  // In a random direction if the two are in one place. Returns how far apart they were.
  double move_from(const Coordinate& other, double length) {
    const double apart = distance(own_.position, other.position);
    std::array<double, 8> direction{};
    for (std::size_t i = 0; i < dimensions_; ++i)
      direction[i] = apart > kTiny ? own_.position[i] - other.position[i] : random_.uniform() - 0.5;
    const double size = distance(direction, {});
    for (std::size_t i = 0; i < dimensions_; ++i) own_.position[i] += length * direction[i] / size;
    return apart;
  }

  Random random_;

 private:
  std::size_t dimensions_;
};

class Vivaldi final : public Spring {
 public:
  explicit Vivaldi(std::uint64_t seed) : Spring(seed, 2) {
    own_.position = {random_.uniform(), random_.uniform()};
  }

 private:
  void update(std::uint64_t /*peer*/, const Coordinate& theirs, double round_trip) override {
    move_from(theirs, relax(theirs, round_trip));
  }
};

class Serf final : public Spring {
 public:
  explicit Serf(std::uint64_t seed) : Spring(seed, 8) { own_ = kOrigin; }

 private:
  static constexpr Coordinate kOrigin{.height = 0.01, .error = 1.5};
  static constexpr std::size_t kFiltered = 3;
  // Serf works in seconds, and its ρ is 150 of them.
  static constexpr double kSecond = 1000;
  static constexpr double kGravityRho = 150 * kSecond;

  void update(std::uint64_t peer, const Coordinate& theirs, double measured) override {
    const double round_trip = filter(peer, measured);
    push(theirs, relax(theirs, round_trip));
    own_.error = std::min(own_.error, kOrigin.error);

    misses_.at(samples_ % misses_.size()) = round_trip - raw_distance(own_, theirs);
    own_.adjustment =
        std::accumulate(misses_.begin(), misses_.end(), 0.0) / (2.0 * static_cast<double>(misses_.size()));

    push(kOrigin, -kSecond * std::pow(predict_round_trip(own_, kOrigin) / kGravityRho, 2));
  }

  double filter(std::uint64_t peer, double measured) {
    std::vector<double>& recent = recent_[peer];
    if (recent.size() == kFiltered) recent.erase(recent.begin());
    recent.push_back(measured);
    std::vector<double> sorted = recent;
    std::ranges::sort(sorted);
    return sorted[sorted.size() / 2];
  }

  void push(const Coordinate& other, double force) {
    if (const double apart = move_from(other, force); apart > kTiny)
      own_.height = std::max(kOrigin.height, own_.height + ((own_.height + other.height) * force / apart));
  }

  std::map<std::uint64_t, std::vector<double>> recent_;
  std::array<double, 20> misses_{};
};

}  // namespace

std::unique_ptr<Locator> make_serf(std::uint64_t seed) { return std::make_unique<Serf>(seed); }
std::unique_ptr<Locator> make_vivaldi(std::uint64_t seed) { return std::make_unique<Vivaldi>(seed); }

}  // namespace hearsay
