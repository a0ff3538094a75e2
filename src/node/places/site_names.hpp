#pragma once

#include <span>

#include "node/places/sites.hpp"
#include "protocols/registry.hpp"

namespace hearsay {

/// Names the sites as the fleet did before. The registry keeps a few members of each name as its witnesses,
/// so a name outlives any one node, and any drift of the coordinates. With `may_record`, new names and
/// witnesses go into the registry.
void name_sites(SiteMap& map, std::span<const wire::Centroid> centroids, Registry& registry, NodeId self,
                bool may_record);

}  // namespace hearsay
