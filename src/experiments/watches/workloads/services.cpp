#include <fmt/core.h>

#include <array>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>
#include <cmath>
#include <numbers>

#include "experiments/watches/workload.hpp"

namespace hearsay::sim {
namespace {

constexpr std::size_t kSites = 4;
constexpr double kRequestsPerSecond = 5;

// Services under an operator's usual alerts, ten watches to each. Every node runs every service and reports
// once a second. Nodes differ in load, load follows the day, and in each epoch one service has one incident.
class ServicesWorkload final : public Workload {
 public:
  explicit ServicesWorkload(Fields& fields) : services_(fields.whole("services", 5, 1, 100)) {
    read_schedule(fields, {.epoch = 1h, .epochs = 25, .sub_epoch = 1min});
    for (std::size_t service = 0; service < services_; ++service) {
      streams_.push_back({fmt::format("s{}.latency", service), fmt::format("s{}.requests", service),
                          fmt::format("s{}.errors", service), fmt::format("s{}.queue", service),
                          fmt::format("s{}.power", service)});
    }
  }

  [[nodiscard]] std::vector<Json> watches() const override {
    const Json model{{"intercept", 100}, {"cpu", 20}};
    std::vector<Json> all;
    for (const Streams& s : streams_) {
      // Usual values are in the comments.
      all.push_back({{"rule", fmt::format("p99({}) > 300", s.latency)}});  // 205
      all.push_back({{"rule", fmt::format("p50({}) > 70", s.latency)}});   // 50
      all.push_back({{"rule", fmt::format("p99({}) > 300", s.latency)}, {"by", "site"}});
      all.push_back({{"rule", fmt::format("ratio({}, {}) > 0.01", s.errors, s.requests)}});  // 0.002
      all.push_back({{"rule", fmt::format("sum({}) > 3000", s.errors)}});       // 600 for 200 nodes
      all.push_back({{"rule", fmt::format("count({}) < 100000", s.latency)}});  // 300,000 for 200 nodes
      all.push_back({{"rule", fmt::format("mean({}) > 10", s.queue)}});         // 5
      all.push_back({{"rule", fmt::format("stddev({}) > 8", s.queue)}});        // 3.5
      all.push_back({{"rule", fmt::format("r2({}, watts ~ cpu) < 0.6", s.power)}, {"model", model}});  // 0.85
      all.push_back({{"rule", fmt::format("rmse({}, watts ~ cpu) > 16", s.power)}, {"model", model}});  // 10
    }
    return all;
  }

  void start(Stage& stage) override {
    began_ = stage.simulation.now();
    for (Host host = 0; host < stage.nodes; ++host) {
      loads_.push_back(std::exp((0.5 * normal_(stage.random)) - 0.125));
      stage.every(1s, stage.random.between(0s, 1s), [this, host, &stage] {
        for (std::size_t service = 0; service < services_; ++service) report(stage, host, service);
      });
    }
    queues_.resize(stage.nodes * services_);
  }

 private:
  enum class Incident : std::uint8_t { kSlow, kErrors, kBacklog, kMeter, kOutage, kNone };

  struct Streams {
    std::string latency;
    std::string requests;
    std::string errors;
    std::string queue;
    std::string power;
  };

  // It lasts a sixth of the epoch. An outage takes every node's traffic, and the others strike one site.
  [[nodiscard]] Incident incident_at(Duration time, Host host, std::size_t service) const {
    const auto epoch = static_cast<std::size_t>(time / schedule.epoch);
    const auto sixth = 6 * (time % schedule.epoch) / schedule.epoch;
    const auto kind = static_cast<Incident>(epoch % static_cast<std::size_t>(Incident::kNone));
    const bool struck = kind == Incident::kOutage || host % kSites == epoch % kSites;
    return sixth == 2 && struck && service == Random(epoch).below(services_) ? kind : Incident::kNone;
  }

  static int count(Random& random, double mean) {
    return mean > 0 ? boost::random::poisson_distribution<int>(mean)(random) : 0;
  }

  void send(Stage& stage, Host host, const std::string& stream, double value) {
    values_.size = 1;
    values_.numbers["value"] = {value};
    stage.feed(host, stream, values_);
  }

  void report(Stage& stage, Host host, std::size_t service) {
    Random& random = stage.random;
    const Streams& streams = streams_[service];
    const Duration time = stage.simulation.now() - began_;
    const Incident incident = incident_at(time, host, service);
    const auto during = [&](Incident kind, double factor) { return incident == kind ? factor : 1; };
    const double load =
        loads_[host] * (1 + (0.3 * std::sin(2 * std::numbers::pi * seconds(time) / seconds(24h))));

    const int requests = count(random, kRequestsPerSecond * load * during(Incident::kOutage, 0.1));
    send(stage, host, streams.requests, requests);
    if (const int errors = count(random, requests * 0.002 * during(Incident::kErrors, 100)))
      send(stage, host, streams.errors, errors);
    latencies_.size = requests;
    latencies_.labels["site"].assign(requests, fmt::format("site-{}", host % kSites));
    latencies_.numbers["value"].resize(requests);
    for (double& ms : latencies_.numbers["value"])
      ms = 50 * std::exp(0.6 * normal_(random)) * during(Incident::kSlow, 5);
    if (requests > 0) stage.feed(host, streams.latency, latencies_);

    double& queue = queues_[(host * services_) + service];
    queue = (0.95 * queue) + (0.31 * normal_(random));
    send(stage, host, streams.queue,
         std::round(4.5 * load * std::exp(0.4 * queue) * during(Incident::kBacklog, 10)));

    const double cpu = load + normal_(random);
    power_.numbers["cpu"] = {cpu};
    power_.numbers["watts"] = {(100 + (20 * cpu) + (10 * normal_(random))) * during(Incident::kMeter, 0.5)};
    stage.feed(host, streams.power, power_);
  }

  std::size_t services_;
  std::vector<Streams> streams_;
  Time began_;
  std::vector<double> loads_;
  std::vector<double> queues_;
  Rows values_;
  Rows latencies_;
  Rows power_{.size = 1};
  boost::random::normal_distribution<double> normal_;
};

}  // namespace

std::unique_ptr<Workload> make_services_workload(Fields& fields) {
  return std::make_unique<ServicesWorkload>(fields);
}

}  // namespace hearsay::sim
