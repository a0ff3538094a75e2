#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "node/places/sites.hpp"

namespace hearsay {

struct Wish {
  std::size_t replicas = 0;
  std::string key;
  std::string distinct;  ///< A label, as `column_key` spells it, whose value no two replicas may share.
  std::vector<LabelFilter> where;
};

struct Replica {
  std::size_t node = 0;
  const Site* site = nullptr;  ///< Null for an outlier.
};

/// Chooses nodes for the replicas, or fewer if the wish allows no more. The map's parts are these nodes.
///
/// Sites take turns, the largest first and then whichever is largest and farthest from those before. Within a
/// site the key ranks the nodes by rendezvous hashing, so a node that joins or goes moves only its own keys.
/// Outliers come last.
std::vector<Replica> place_replicas(const Wish& wish, std::span<const wire::Located> nodes,
                                    const SiteMap& map, const std::set<NodeId>& shunned);

}  // namespace hearsay
