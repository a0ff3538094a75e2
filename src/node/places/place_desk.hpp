#pragma once

#include <optional>
#include <string>
#include <vector>

#include "node/insist.hpp"
#include "node/outcome.hpp"
#include "node/places/placement.hpp"

namespace hearsay {

struct Distance {
  std::string from;
  std::string to;
  double estimate = 0;
  double error = 0;                ///< How far off such an estimate usually is.
  std::optional<double> measured;  ///< Only if the two have just reached each other.
};

struct DistanceList {
  std::vector<Distance> distances;
  Coverage coverage;
  std::size_t unsettled = 0;
};

struct Geography {
  std::vector<wire::Located> nodes;  ///< The map's parts, unless it came by gossip.
  SiteMap map;
  std::string own_site;  ///< Empty at an outlier.
  Coverage coverage;
};

struct Placement {
  struct Choice {
    wire::Peer peer;
    std::string site;  ///< Empty for an outlier.
  };

  std::vector<Choice> replicas;
  std::vector<Distance> distances;  ///< Between every two replicas, all measured.
  std::vector<Distance> broken;     ///< Between nodes that were passed over for it.
  std::size_t unsettled = 0;
  Coverage coverage;
};

/// How many of the nodes have coordinates that are still moving.
std::size_t count_unsettled(std::span<const wire::Located> nodes);

/// What a user can ask about where the fleet's nodes are.
class PlaceDesk : Pinned {
 public:
  PlaceDesk(Fleet& fleet, Insistent& insistent) : fleet_(fleet), insistent_(insistent) {}

  void round_trip(const std::string& from, const std::string& to, Done<DistanceList> done);
  void nearest(std::size_t count, const std::vector<LabelFilter>& where, Done<DistanceList> done);
  void sites(std::optional<double> theta, Done<Geography> done);
  /// Starts the gossip if nobody keeps it, and then waits for its first epoch.
  void gossiped_sites(std::optional<double> theta, const Done<Geography>& done);
  /// From the last epoch that ended, if any has.
  [[nodiscard]] std::optional<Geography> last_gossiped_sites(std::optional<double> theta) const;
  void place(const Wish& wish, std::optional<double> theta, Done<Placement> done);

 private:
  using Paths = wire::PathsQuery::Answer;
  struct Search;

  void require_geography() const;
  void locate(std::vector<std::string> names, std::function<void(std::vector<wire::Located>, Coverage)> done);
  /// Has the nodes probe each other, until all have answered or the slowest should long have.
  void verify(const std::vector<wire::Located>& nodes, std::function<void(std::vector<Distance>)> done);
  void ask_for_paths(const wire::PathsQuery& query, const Paths& known, Duration wait, Time deadline,
                     const std::function<void(const Paths&)>& done);
  void await_gossip(std::optional<double> theta, Time deadline, const Done<Geography>& done);
  void try_placement(const std::shared_ptr<Search>& search);

  Fleet& fleet_;
  Insistent& insistent_;
};

}  // namespace hearsay
