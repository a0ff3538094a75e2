#include <algorithm>
#include <ctime>

#include "experiments/places/blobs.hpp"
#include "experiments/rounds.hpp"
#include "experiments/study.hpp"

// Clustering with no centre: the slides' 2SP2P against the LSP2P k-means of Datta, Giannella and Kargupta.
namespace hearsay::sim {
namespace {

// Two coordinates and a weight, as floats.
constexpr double kCentroidBytes = 12;
constexpr std::size_t kNodesJudged = 64;

enum class Way : std::uint8_t { kPrinted, kWard, kKmeans };

struct Setup {
  Setup(Fields fields, const std::string& algorithm)
      : way(static_cast<Way>(parse_choice(algorithm, "an algorithm", {"2sp2p", "2sp2p-ward", "lsp2p"}))),
        nodes(fields.whole("nodes", 256, 2, 100'000)),
        points(fields.whole("points", 1, 1, 10'000'000 / nodes)),
        k(fields.whole("k", 4, 1, 100)),
        m(fields.whole("m", 4, 1, 100)),
        neighbours(fields.whole("neighbours", 8, 1, 100)),
        rounds(fields.whole("rounds", 24, 1, 1000)),
        deviation(fields.number("deviation", 0.03, 0, 10)),
        outliers(fields.number("outliers", 0, 0, 1)),
        churn(fields.number("churn", 0, 0, 1)),
        is_timed(fields.flag("timed", false)) {
    fields.expect_no_more();
  }

  Way way;
  std::size_t nodes;
  std::size_t points;
  std::size_t k;
  std::size_t m;
  std::size_t neighbours;
  std::size_t rounds;
  double deviation;
  double outliers;
  double churn;
  bool is_timed;
};

double bytes_of(const Points& centroids) { return kCentroidBytes * static_cast<double>(centroids.size()); }

class GossipedCentroids {
 public:
  GossipedCentroids(const Setup& setup, Random& /*random*/, const Points& /*start*/)
      : setup_(setup), held_(setup.nodes) {}

  void reset(std::size_t node, const Points& data) {
    held_[node] = {{data, &setup_}, 1};
    held_[node].summary.merge({});
  }

  double round(Random& random) {
    double bytes = 0;
    gossip_round(held_.size(), random, [&](std::size_t a, std::size_t b) {
      bytes += memory(a) + memory(b);
      average(held_[a], held_[b], GossipMode::kPushPull);
    });
    return bytes;
  }

  // θ comes from the clouds' own width, since outliers would stretch the diameter.
  [[nodiscard]] Points centres(std::size_t node) const {
    const Points& own = held_[node].summary.centroids;
    return as_shares(two_stage(own, {setup_.k, 3 * setup_.deviation, diameter(own), setup_.m}).centres,
                     own.total_weight());
  }

  [[nodiscard]] double memory(std::size_t node) const { return bytes_of(held_[node].summary.centroids); }

 private:
  struct Summary {
    Points centroids;
    const Setup* setup = nullptr;

    Summary split() { return {centroids = as_shares(std::move(centroids), 2), setup}; }
    void merge(const Summary& other) {
      centroids.append(other.centroids);
      const std::size_t most = setup->m * setup->k;
      centroids =
          (setup->way == Way::kWard ? agglomerate_by_variance(centroids, most) : agglomerate(centroids, most))
              .centres;
    }
  };

  const Setup& setup_;
  std::vector<Holding<Summary>> held_;
};

// Every node runs k-means from the same centres. After each iteration on its own points, it takes the
// weighted mean of its neighbours' results and its own. It keeps all its past results for neighbours that
// lag.
class LocalKmeans {
 public:
  LocalKmeans(const Setup& setup, Random& random, Points start)
      : start_(std::move(start)), nodes_(setup.nodes) {
    for (std::size_t link = 0; link < (setup.neighbours + 1) / 2; ++link) {
      gossip_round(nodes_.size(), random, [&](std::size_t a, std::size_t b) {
        nodes_[a].neighbours.push_back(b);
        nodes_[b].neighbours.push_back(a);
      });
    }
  }

  // A newcomer takes up a neighbour's centres.
  void reset(std::size_t node, const Points& data) {
    const Points& theirs = nodes_[nodes_[node].neighbours.front()].centres;
    nodes_[node] = {nodes_[node].neighbours, data, theirs.size() > 0 ? theirs : start_};
  }

  double round(Random& /*random*/) {
    for (Node& node : nodes_) {
      std::vector<std::uint32_t> labels;
      kmeans_step(node.data, node.history.emplace_back(node.centres), labels);
    }
    double bytes = 0;
    for (Node& node : nodes_) {
      node.centres = node.history.back();
      for (const std::size_t neighbour : node.neighbours)
        blend(node.centres, nodes_[neighbour].history.back());
      bytes += bytes_of(start_) * static_cast<double>(node.neighbours.size());
    }
    return bytes;
  }

  [[nodiscard]] Points centres(std::size_t node) const {
    return as_shares(nodes_[node].centres, nodes_[node].centres.total_weight());
  }
  [[nodiscard]] double memory(std::size_t node) const {
    return bytes_of(start_) * static_cast<double>(1 + nodes_[node].history.size());
  }

 private:
  struct Node {
    std::vector<std::size_t> neighbours;
    Points data;
    Points centres;
    std::vector<Points> history;
  };

  static void blend(Points& into, const Points& other) {
    for (std::size_t centre = 0; centre < into.size(); ++centre) {
      if (other.weights[centre] == 0) continue;
      const double share = other.weights[centre] / (into.weights[centre] += other.weights[centre]);
      for (std::size_t i = centre * into.dimensions; i < (centre + 1) * into.dimensions; ++i)
        into.coordinates[i] += share * (other.coordinates[i] - into.coordinates[i]);
    }
  }

  Points start_;
  std::vector<Node> nodes_;
};

double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + (1e-9 * static_cast<double>(time.tv_nsec));
}

template <class Fleet>
Measurement run(const Setup& setup, std::uint64_t seed, const Study::Advance& advance) {
  Random data(seed);
  Random random(~seed);
  const Blobs blobs(setup.k, setup.deviation, data);
  const double across = diameter(blobs.draw(1000, 0, data));
  Fleet fleet(setup, random, blobs.draw(setup.k, setup.outliers, data));
  Measurement result;
  std::map<std::string, double>& figures = result.figures;
  const auto nodes = static_cast<double>(setup.nodes);
  const std::size_t judged = std::min(kNodesJudged, setup.nodes);
  for (std::size_t round = 1; round <= setup.rounds; ++round) {
    for (std::size_t node = 0; node < setup.nodes; ++node) {
      if (round == 1 || data.chance(setup.churn))
        fleet.reset(node, blobs.draw(setup.points, setup.outliers, data));
    }
    const double began = thread_seconds();
    figures["bytes"] += fleet.round(random) / nodes;
    if (setup.is_timed) figures["cpu_ms"] += 1000 * (thread_seconds() - began) / nodes;

    figures["position"] = figures["distance"] = figures["memory"] = 0;
    for (std::size_t node = 0; node < judged; ++node) {
      const Points centres = fleet.centres(node);
      figures["position"] +=
          cluster_errors(centres, blobs.centres(), across).position / static_cast<double>(judged);
      figures["distance"] +=
          cluster_errors(blobs.centres(), centres, across).distance / static_cast<double>(judged);
      figures["memory"] += fleet.memory(node) / static_cast<double>(judged);
    }
    result.plot({"Position error", "round", true}, static_cast<double>(round), figures["position"]);
    result.plot({"Distance from each true centre to the nearest found", "round", true},
                static_cast<double>(round), figures["distance"]);
    advance(1 / static_cast<double>(setup.rounds));
  }
  return result;
}

Measurement run_either(const Setup& setup, std::uint64_t seed, const Study::Advance& advance) {
  return setup.way == Way::kKmeans ? run<LocalKmeans>(setup, seed, advance)
                                   : run<GossipedCentroids>(setup, seed, advance);
}

}  // namespace

Study peer_cluster_study() {
  return {.name = "peer-clusters",
          .algorithms = {"2sp2p", "2sp2p-ward", "lsp2p"},
          .columns = {{"position", "POSITION", "{:.5f}", "Position error", true},
                      {"distance", "MISSED BY", "{:.4f}",
                       "Distance from each true centre to the nearest found", true},
                      {"bytes", "BYTES", "{:.0f}"},
                      {"memory", "MEMORY B", "{:.0f}"},
                      {"cpu_ms", "CPU MS", "{:.3f}"}},
          .note =
              "Errors are at the last round, over the diameter. The rest are for each node, over all rounds, "
              "with 12 "
              "bytes for a centroid. Add --set timed=true for CPU time, which differs from run to run.",
          .plan = Study::plan_with<Setup, run_either>};
}

}  // namespace hearsay::sim
