#include "node/places/placement.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace hearsay {
namespace {

struct Candidate {
  std::size_t node = 0;
  std::string claim;  // What no other replica may have: its label's value, or else itself.
};

struct Pool {
  const Site* site = nullptr;
  std::vector<Candidate> candidates;  // Best first.
};

Pool pool_of(const Site* site, std::span<const std::size_t> members, const Wish& wish,
             std::span<const wire::Located> nodes, const std::set<NodeId>& shunned) {
  std::vector<std::tuple<Hash, std::size_t, std::string>> ranked;
  for (const std::size_t node : members) {
    const wire::Peer& peer = nodes[node].peer;
    const Labels labels = peer.row_labels();
    const std::string claim =
        wish.distinct.empty() ? to_string(peer.contact.id) : std::string(label_in(labels, wish.distinct));
    // By name, so that a machine which is rebuilt gets its keys back.
    if (!claim.empty() && !shunned.contains(peer.contact.id) && passes_all(wish.where, labels))
      ranked.emplace_back(hash_of(peer.name, hash_of(wish.key)), node, claim);
  }
  std::ranges::sort(ranked);
  Pool pool{site};
  pool.candidates.reserve(ranked.size());
  for (auto& [rank, node, claim] : ranked) pool.candidates.push_back({node, std::move(claim)});
  return pool;
}

// Scores fall into steps of √2 and then go by name, so that drift and churn seldom change the order.
void order_far_apart(std::vector<Pool>& pools, std::size_t needed) {
  for (auto next = pools.begin(); next != pools.end() && needed-- > 0; ++next) {
    const auto rank = [&](const Pool& pool) {
      double gap = next == pools.begin() ? 1 : HUGE_VAL;
      for (auto chosen = pools.begin(); chosen != next; ++chosen)
        gap = std::min(gap, std::max(1.0, predict_round_trip(chosen->site->centre, pool.site->centre)));
      return std::pair(-std::round(2 * std::log2(gap * pool.site->nodes)), pool.site->name);
    };
    std::iter_swap(next, std::ranges::min_element(next, pools.end(), {}, rank));
  }
}

// Seats in pools, matched to claims. An earlier seat gives up its claim for another if a later one needs it.
class Seating {
 public:
  bool add_seat(const Pool& pool) {
    seats_.push_back({&pool});
    std::set<std::string> tried;
    const bool seated = seat(seats_.size() - 1, tried);
    if (!seated) seats_.pop_back();
    return seated;
  }

  [[nodiscard]] std::size_t size() const { return seats_.size(); }

  [[nodiscard]] std::vector<Replica> replicas() const {
    std::vector<Replica> all;
    all.reserve(seats_.size());
    for (const auto& [pool, node] : seats_) all.push_back({node, pool->site});
    return all;
  }

 private:
  struct Seat {
    const Pool* pool = nullptr;
    std::size_t node = 0;
  };

  bool seat(std::size_t place, std::set<std::string>& tried) {
    for (const bool may_displace : {false, true}) {
      for (const Candidate& candidate : seats_[place].pool->candidates) {
        const auto holder = holders_.find(candidate.claim);
        if (holder != holders_.end() &&
            !(may_displace && tried.insert(candidate.claim).second && seat(holder->second, tried)))
          continue;
        holders_[candidate.claim] = place;
        seats_[place].node = candidate.node;
        return true;
      }
    }
    return false;
  }

  std::vector<Seat> seats_;
  std::map<std::string, std::size_t> holders_;
};

}  // namespace

std::vector<Replica> place_replicas(const Wish& wish, std::span<const wire::Located> nodes,
                                    const SiteMap& map, const std::set<NodeId>& shunned) {
  std::vector<Pool> pools;
  for (const Site& site : map.sites) {
    if (Pool pool = pool_of(&site, site.parts, wish, nodes, shunned); !pool.candidates.empty())
      pools.push_back(std::move(pool));
  }
  order_far_apart(pools, wish.replicas);
  const std::vector<Pool> outliers{pool_of(nullptr, map.outliers, wish, nodes, shunned)};

  Seating seating;
  for (const std::vector<Pool>* turns : {&std::as_const(pools), &outliers}) {
    for (bool grew = true; std::exchange(grew, false);) {
      for (const Pool& pool : *turns)
        grew = (seating.size() < wish.replicas && seating.add_seat(pool)) || grew;
    }
  }
  return seating.replicas();
}

}  // namespace hearsay
