#include "sim/embedding.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace hearsay::sim {

Locator::Method coordinate_method_named(std::string_view name) {
  return static_cast<Locator::Method>(parse_choice(name, "the method", {"refit", "serf", "vivaldi"}));
}

std::vector<std::uint64_t> checkpoints_to(std::uint64_t probes) {
  std::vector<std::uint64_t> checkpoints;
  for (std::uint64_t next = 5; next < probes; next += 1 + (next / 10)) checkpoints.push_back(next);
  checkpoints.push_back(probes);
  return checkpoints;
}

Embedding::Embedding(const RoundTrips& matrix, Locator::Method method, std::uint64_t seed, double noise)
    : matrix_(matrix), noise_(noise), random_(seed), peers_(matrix.nodes()) {
  for (std::size_t node = 0; node < matrix.nodes(); ++node) {
    nodes_.push_back(Locator::make(method, random_()));
    for (std::uint32_t peer = 0; peer < matrix.nodes(); ++peer) {
      if (!std::isnan(matrix.either_way(node, peer))) peers_[node].push_back(peer);
    }
  }
}

void Embedding::probe() {
  ++probes_;
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    if (peers_[node].empty()) continue;
    const std::uint32_t peer = peers_[node][random_.below(peers_[node].size())];
    const double round_trip = matrix_.either_way(node, peer) * (1 + random_.between(-noise_, noise_));
    nodes_[node]->observe(peer, nodes_[peer]->coordinate(), round_trip);
  }
}

double Embedding::predict(std::size_t from, std::size_t to) const {
  return from == to ? 0 : predict_round_trip(nodes_[from]->coordinate(), nodes_[to]->coordinate());
}

Embedding::Errors Embedding::errors() const {
  std::vector<double> all;
  for (std::size_t from = 0; from < nodes_.size(); ++from) {
    for (std::size_t to = 0; to < nodes_.size(); ++to) {
      if (const double measured = matrix_.rows[from][to]; measured > 0)
        all.push_back(std::abs(predict(from, to) - measured) / measured);
    }
  }
  const auto tenth = [&](std::ptrdiff_t tenths) {
    const auto place = all.begin() + (((tenths * std::ssize(all)) + 9) / 10) - 1;
    std::ranges::nth_element(all, place);
    return *place;
  };
  return {tenth(5), tenth(9), all.size()};
}

}  // namespace hearsay::sim
