#include <algorithm>
#include <cmath>

#include "experiments/quantiles/items.hpp"
#include "experiments/rounds.hpp"
#include "experiments/study.hpp"
#include "hearsay/histogram.hpp"
#include "hearsay/moments.hpp"
#include "hearsay/qdigest.hpp"

// The slides' experiments on fixed data: every node has its items, and then they gossip or use a tree.
namespace hearsay::sim {
namespace {

constexpr std::size_t kNodesJudged = 32;
constexpr int kDeciles = 10;

enum class Spread : std::uint8_t { kSame, kDifferent, kFewSlow };
enum class Protocol : std::uint8_t { kPushPull, kPush, kPull, kTree, kPrinted };

struct Setup {
  Setup(Fields fields, const std::string& algorithm)
      : protocol(static_cast<Protocol>(
            parse_choice(algorithm, "an algorithm", {"push-pull", "push", "pull", "tree", "printed"}))),
        nodes(fields.whole("nodes", 1024, 1, 4096)),
        items(fields.whole("items", 1024, 1, 100'000'000 / nodes)),
        rounds(fields.whole("rounds", 20, 1, 200)),
        spread(static_cast<Spread>(fields.choice("data", {"same", "different", "few-slow"}))),
        sketch(fields.choice("sketch", {"qdigest", "qdigest-right-edge", "exponential"})),
        k(fields.number("k", 100, 1, 1e6)) {
    fields.expect_no_more();
  }

  [[nodiscard]] bool reads_right_edge() const { return sketch == 1; }
  [[nodiscard]] bool is_exponential() const { return sketch == 2; }

  Protocol protocol;
  std::size_t nodes;
  std::size_t items;
  std::size_t rounds;
  Spread spread;
  std::size_t sketch;
  double k;
};

// A sketch, and how much each node's items count in it.
template <class Sketch>
struct Traced {
  Sketch sketch;
  std::vector<double> parts;

  Traced split() {
    for (double& part : parts) part /= 2;
    return {sketch.split(), parts};
  }

  void merge(const Traced& other) {
    sketch.merge(other.sketch);
    std::ranges::transform(parts, other.parts, parts.begin(), std::plus());
  }

  // The number of equal parts that would be as concentrated.
  [[nodiscard]] double effective_nodes() const {
    const double total = std::accumulate(parts.begin(), parts.end(), 0.0);
    double squares = 0;
    for (const double part : parts) squares += (part / total) * (part / total);
    return 1 / squares;
  }
};

void fill(QDigest& digest, std::span<const double> items) {
  for (const double item : items) digest.add(static_cast<std::uint64_t>(item));
  digest.compress();
}
void fill(ExponentialHistogram& histogram, std::span<const double> items) { histogram.add(items); }

std::pair<const char*, std::size_t> size_of(const QDigest& digest) {
  return {"entries", digest.nodes().size()};
}
std::pair<const char*, std::size_t> size_of(const ExponentialHistogram& histogram) {
  return {"bytes", histogram.encode().size()};
}

template <class Sketch>
class Experiment {
 public:
  Experiment(const Setup& setup, std::uint64_t seed, const Sketch& empty) : setup_(setup), random_(seed) {
    const double common_mean = random_.between(kSigma / 4, 3 * kSigma / 4);
    for (std::size_t node = 0; node < setup.nodes; ++node) {
      double mean = common_mean;
      double deviation = kSigma / 16;
      if (setup.spread == Spread::kFewSlow) mean = kSigma * (node % 100 == 99 ? 0.7 : 0.3);
      if (setup.spread == Spread::kDifferent) {
        mean = random_.between(kSigma / 4, 3 * kSigma / 4);
        deviation = random_.between(1, kSigma / 4);
      }
      const std::vector<double> items = draw_items(random_, setup.items, mean, deviation);
      sorted_.insert(sorted_.end(), items.begin(), items.end());
      held_.push_back({{empty, std::vector<double>(setup.nodes)}, 1});
      fill(held_.back().summary.sketch, items);
      held_.back().summary.parts[node] = 1;
    }
    std::ranges::sort(sorted_);
  }

  Measurement run(const Study::Advance& advance) {
    for (std::size_t round = 1; round <= setup_.rounds; ++round) {
      setup_.protocol == Protocol::kTree ? climb(round) : gossip();
      if (!judge()) break;
      const auto plot = [&](const char* title, const char* figure) {
        result_.plot({title, "round, or level of the tree", true}, static_cast<double>(round),
                     result_.figures.at(figure));
      };
      if (setup_.nodes > 1) {
        plot("e_hist", "e_hist");
        plot("Rank error at p50, points", "rank_error_p50");
      }
      advance(1 / static_cast<double>(setup_.rounds));
    }
    return result_;
  }

 private:
  // One level of a binary tree. Each total goes down again at the end, which doubles what is sent.
  void climb(std::size_t level) {
    const std::size_t step = std::size_t{1} << std::min<std::size_t>(level - 1, 20);
    for (std::size_t node = 0; node + step < held_.size(); node += 2 * step, sent_ += 2)
      held_[node].merge(held_[node + step]);
  }

  void gossip() {
    gossip_round(held_.size(), random_, [&](std::size_t starter, std::size_t other) {
      sent_ += setup_.protocol == Protocol::kPrinted
                   ? add_copies(held_[starter], held_[other])
                   : average(held_[starter], held_[other], static_cast<GossipMode>(setup_.protocol));
    });
  }

  // False once a count has overflowed.
  bool judge() {
    std::map<std::string, Moments> figures;
    const std::size_t judged = setup_.protocol == Protocol::kTree ? 1 : std::min(kNodesJudged, held_.size());
    for (std::size_t i = 0; i < judged; ++i) {
      const auto& [traced, weight] = held_[i * held_.size() / judged];
      const Distribution distribution = traced.sketch.distribution();
      if (distribution.empty()) return false;
      const auto read = [&](double q) {
        const Quantile quantile = distribution.quantile(q);
        return setup_.reads_right_edge() ? quantile.high : quantile.value;
      };
      for (int decile = 0; decile <= kDeciles; ++decile) {
        const double q = static_cast<double>(decile) / kDeciles;
        const double error = std::pow((read(q) - exact_quantile(sorted_, q)) / kSigma, 2);
        figures["e_hist_with_ends"].add(error);
        if (decile % kDeciles != 0) figures["e_hist"].add(error);
      }
      figures["rank_error_p50"].add(rank_error(sorted_, 0.5, read(0.5)));
      figures["rank_error_p99"].add(rank_error(sorted_, 0.99, read(0.99)));
      figures["effective_nodes"].add(traced.effective_nodes());
      const bool averages = setup_.protocol < Protocol::kTree;
      const double count =
          traced.sketch.weight() * (averages ? static_cast<double>(held_.size()) / weight : 1);
      figures["count_ratio"].add(count / static_cast<double>(sorted_.size()));
      const auto [unit, size] = size_of(traced.sketch);
      figures[unit].add(static_cast<double>(size));
    }
    for (const auto& [name, moments] : figures) result_.figures[name] = moments.mean;
    result_.figures["sent"] = sent_ / static_cast<double>(held_.size());
    return true;
  }

  const Setup& setup_;
  Random random_;
  std::vector<double> sorted_;
  std::vector<Holding<Traced<Sketch>>> held_;
  double sent_ = 0;
  Measurement result_;
};

Measurement run_either(const Setup& setup, std::uint64_t seed, const Study::Advance& advance) {
  return setup.is_exponential() ? Experiment(setup, seed, ExponentialHistogram()).run(advance)
                                : Experiment(setup, seed, QDigest(kItemDepth, setup.k)).run(advance);
}

}  // namespace

Study quantile_study() {
  return {.name = "quantiles",
          .algorithms = {"tree", "printed", "push-pull"},
          .columns = {{"e_hist", "E_HIST", "{:.2g}", "e_hist, over the nine deciles", true},
                      {"e_hist_with_ends", "WITH ENDS", "{:.2g}"},
                      {"rank_error_p50", "P50 ERROR", "{:.3f}", "Rank error at p50, points", true},
                      {"rank_error_p99", "P99 ERROR", "{:.3f}", "Rank error at p99, points", true},
                      {"effective_nodes", "EFFECTIVE NODES", "{:.0f}"},
                      {"count_ratio", "COUNT / TRUE", "{:.3g}"},
                      {"entries", "ENTRIES", "{:.0f}"},
                      {"bytes", "BYTES", "{:.0f}"},
                      {"sent", "SENT", "{:.1f}"}},
          .note =
              "WITH ENDS adds p0 and p100, as the slides do, and a q-digest knows neither. Errors are of "
              "rank, in percentage points.\n"
              "EFFECTIVE NODES falls below the fleet's size when "
              "some nodes count more than others. SENT is sketches for each node.",
          .plan = Study::plan_with<Setup, run_either>};
}

}  // namespace hearsay::sim
