#include <algorithm>
#include <cmath>
#include <deque>

#include "experiments/quantiles/items.hpp"
#include "experiments/rounds.hpp"
#include "experiments/study.hpp"
#include "experiments/topology.hpp"
#include "hearsay/qdigest.hpp"
#include "sim/fleets.hpp"

// Items arrive at every node each second, and at one moment their distribution moves.
namespace hearsay::sim {
namespace {

constexpr const char* kStream = "items";
constexpr Duration kLookEvery = 2s;

enum class Way : std::uint8_t { kPrinted, kGossip, kCollect };

struct Setup {
  Setup(Fields fields, const std::string& algorithm)
      : way(static_cast<Way>(parse_choice(algorithm, "an algorithm", {"printed", "gossip", "collect"}))),
        topology(fields.section("network")),
        rate(fields.whole("items_per_second", 16, 1, 10'000)),
        buffer(fields.whole("buffer", 128, 1, 1'000'000)),
        k(fields.number("k", 100, 1, 1e6)),
        mode(gossip_mode_named(fields.text("mode", "push-pull"))),
        query{.stream = kStream, .column = kValueColumn, .window = fields.duration("window", 20s)},
        moves_at(fields.duration("moves_at", 60s)),
        length(fields.duration("length", 150s)) {
    fields.expect_no_more();
    StreamDesk::check(query);
    // The printed counts grow about fivefold a round, and would pass what a double holds.
    if (length > 360s || moves_at >= length)
      throw InputError("the length is at most 6m, and moves_at comes before it");
  }

  Way way;
  Topology topology;
  std::size_t rate;
  std::size_t buffer;
  double k;
  GossipMode mode;
  wire::QuantileQuery query;
  Duration moves_at;
  Duration length;
};

struct Estimate {
  double median = 0;
  double count = 0;
};

// The slides' recipe: digest each full buffer, merge it in, and gossip sums meanwhile, a round a second.
class BufferedDigests {
 public:
  BufferedDigests(const Setup& setup, std::uint64_t seed)
      : setup_(setup),
        random_(seed),
        buffers_(setup.topology.nodes()),
        held_(setup.topology.nodes(), {QDigest(kItemDepth, setup.k)}) {}

  void add(std::size_t node, const std::vector<double>& items) {
    for (const double item : items) {
      buffers_[node].push_back(item);
      if (buffers_[node].size() < setup_.buffer) continue;
      QDigest digest(kItemDepth, setup_.k);
      for (const double held : std::exchange(buffers_[node], {}))
        digest.add(static_cast<std::uint64_t>(held));
      digest.compress();
      held_[node].summary.merge(digest);
    }
  }

  void pass_second() {
    gossip_round(held_.size(), random_,
                 [&](std::size_t a, std::size_t b) { add_copies(held_[a], held_[b]); });
  }

  std::optional<Estimate> estimate() {
    const QDigest& digest = held_.front().summary;
    if (digest.weight() == 0) return std::nullopt;
    return Estimate{digest.distribution().quantile(0.5).value, digest.weight()};
  }

  void finish(Measurement& /*result*/) const {}

 private:
  const Setup& setup_;
  Random random_;
  std::vector<std::vector<double>> buffers_;
  std::vector<Holding<QDigest>> held_;
};

class RealNodes {
 public:
  RealNodes(const Setup& setup, std::uint64_t seed) : setup_(setup), simulation_(seed) {
    setup.topology.build(simulation_, {.profile = with_slow_upkeep(setup.topology.suit({}))});
    if (setup.way == Way::kGossip)
      simulation_.call(0, [&](Node& node) { node.fleet().gossip.keep(setup.query, setup.mode); });
    began_ = now_ = simulation_.now();
  }

  void add(Host host, const std::vector<double>& items) {
    simulation_.call(
        host, [&](Node& node) { node.intake().ingest(kStream, {items.size(), {{kValueColumn, items}}}); });
  }

  void pass_second() { simulation_.run_until(now_ += 1s); }

  // What the last look brought, so that looking takes no time.
  std::optional<Estimate> estimate() {
    const auto note = [this](const QuantileReport& report) {
      const Distribution distribution = report.overall().distribution();
      if (!distribution.empty())
        latest_ = {distribution.quantile(0.5).value, distribution.weight() * report.scale};
    };
    simulation_.call(0, [&](Node& node) {
      if (setup_.way == Way::kCollect) {
        node.streams().collect(setup_.query, [note](const auto& outcome) { note(value_of(outcome)); });
      } else if (node.fleet().gossip.topics().begin()->second.result) {
        note(node.streams().gossiped(setup_.query));
      }
    });
    return latest_;
  }

  void finish(Measurement& result) const {
    const Usage sent =
        simulation_.sent(setup_.way == Way::kGossip ? wire::Purpose::kGossip : wire::Purpose::kQuery);
    result.figures["bytes_per_s"] =
        static_cast<double>(sent.bytes) / static_cast<double>(simulation_.size()) / seconds(now_ - began_);
    result.trace_hash = simulation_.trace_hash();
  }

 private:
  const Setup& setup_;
  Simulation simulation_;
  Time began_;
  Time now_;
  std::optional<Estimate> latest_;
};

template <class Fleet>
Measurement run(const Setup& setup, std::uint64_t seed, const Study::Advance& advance) {
  Fleet fleet(setup, seed);
  Random random(~seed);
  Measurement result;
  std::deque<std::vector<double>> recent;
  double all_items = 0;
  for (Duration age = 1s; age <= setup.length; age += 1s) {
    recent.emplace_back();
    if (recent.size() * 1s > setup.query.window) recent.pop_front();
    for (std::size_t node = 0; node < setup.topology.nodes(); ++node) {
      const double mean = kSigma * ((age > setup.moves_at ? 0.6 : 0.3) + (0.1 * random.uniform()));
      const std::vector<double> items = draw_items(random, setup.rate, mean, kSigma / 16);
      fleet.add(node, items);
      recent.back().insert(recent.back().end(), items.begin(), items.end());
    }
    all_items += static_cast<double>(recent.back().size());
    fleet.pass_second();
    advance(1 / seconds(setup.length));
    const auto estimate = age % kLookEvery == 0s ? fleet.estimate() : std::nullopt;
    if (!estimate) continue;

    std::vector<double> window;
    for (const std::vector<double>& items : recent) window.insert(window.end(), items.begin(), items.end());
    std::ranges::sort(window);
    const double error = result.figures["rank_error_p50"] = rank_error(window, 0.5, estimate->median);
    result.figures["count_ratio"] =
        estimate->count / (setup.way == Way::kPrinted ? all_items : static_cast<double>(window.size()));
    if (age > setup.moves_at + setup.query.window && error < 2)
      result.figures.try_emplace("follows_after_s", seconds(age - setup.moves_at));
    result.plot({"The median, as one node has it", "seconds"}, seconds(age), estimate->median);
    result.plot({"Its rank error among the window's items, points", "seconds"}, seconds(age), error);
  }
  fleet.finish(result);
  return result;
}

Measurement run_either(const Setup& setup, std::uint64_t seed, const Study::Advance& advance) {
  return setup.way == Way::kPrinted ? run<BufferedDigests>(setup, seed, advance)
                                    : run<RealNodes>(setup, seed, advance);
}

}  // namespace

Study stream_study() {
  return {.name = "stream",
          .algorithms = {"printed", "gossip", "collect"},
          .columns = {{"rank_error_p50", "P50 ERROR", "{:.2f}"},
                      {"count_ratio", "COUNT / TRUE", "{:.3g}"},
                      {"follows_after_s", "FOLLOWS AFTER S", "{:.0f}"},
                      {"bytes_per_s", "B/S", "{:.0f}"}},
          .note =
              "P50 ERROR is of rank among the last window's items, in points, at the end. FOLLOWS AFTER is "
              "from the move until that is under 2. B/S is for each node; collect is asked every 2s.",
          .plan = Study::plan_with<Setup, run_either>};
}

}  // namespace hearsay::sim
