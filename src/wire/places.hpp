#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "core/time.hpp"
#include "hearsay/clusters.hpp"
#include "hearsay/coordinates.hpp"
#include "wire/contact.hpp"

/// The questions about where nodes are. wire/codec.hpp has the rules for changing them.
namespace hearsay::wire {

/// A coordinate's position, shortcut and height, to four digits of the largest of them, in 27 bytes.
struct Spot {
  static constexpr std::size_t kDimensions = 13;

  static Spot of(std::span<const double> lengths);
  static Spot of(const Coordinate& coordinate);

  [[nodiscard]] std::vector<double> lengths() const;
  [[nodiscard]] Coordinate coordinate() const;

  std::string bytes;

  [[nodiscard]] bool valid() const;
  static auto fields(auto& self) { return std::tie(self.bytes); }
};

struct Location {
  static Location of(const Locator& locator);
  [[nodiscard]] Coordinate coordinate() const;

  Spot spot;
  std::uint32_t error_permille = 0;
  std::uint32_t samples = 0;  ///< Counted no further than it matters.

  [[nodiscard]] bool valid() const { return spot.valid(); }
  static auto fields(auto& self) { return std::tie(self.spot, self.error_permille, self.samples); }
};

struct Located {
  Peer peer;
  Location location;
  Duration usual_miss{};  ///< Four in five of its last few predictions were this good.
  bool is_settling = false;

  [[nodiscard]] bool valid() const { return location.valid(); }
  static auto fields(auto& self) {
    return std::tie(self.peer, self.location, self.usual_miss, self.is_settling);
  }
};

struct LocationsQuery {
  std::vector<std::string> names;  ///< Empty for every node.

  struct Answer {
    std::vector<Located>
        nodes;  ///< By id. Past limits::kListedMembers, the least ids, which is a fair sample.

    void merge(const Answer& other);
    static auto fields(auto& self) { return std::tie(self.nodes); }
  };
  static auto fields(auto& self) { return std::tie(self.names); }
};

/// Which of these nodes have just reached each other. A node that has not tries now, for the next asking.
struct PathsQuery {
  std::vector<Contact> nodes;

  struct Answer {
    std::map<std::pair<NodeId, NodeId>, double> round_trips;  ///< In milliseconds, with the lesser id first.

    void merge(const Answer& other) {
      round_trips.insert(other.round_trips.begin(), other.round_trips.end());
    }
    static auto fields(auto& self) { return std::tie(self.round_trips); }
  };
  static auto fields(auto& self) { return std::tie(self.nodes); }
};

struct Centroid {
  Spot spot;
  double weight = 0;
  NodeId least{};  ///< The least id among its nodes.

  [[nodiscard]] bool valid() const { return spot.valid() && weight > 0; }
  static auto fields(auto& self) { return std::tie(self.spot, self.weight, self.least); }
};

Points points_of(std::span<const Centroid> centroids);

/// The slides' 2SP2P: all nodes' coordinates, agglomerated as they meet.
struct CentroidsQuery {
  /// The slides' m·k: four each for a dozen sites.
  static constexpr std::size_t kMostCentroids = 48;
  /// In milliseconds. Centroids this near are in one site whatever else is true, and merging them saves
  /// bytes.
  static constexpr double kAlike = 4;

  struct Answer {
    std::vector<Centroid> centroids;

    void merge(const Answer& other);
    Answer split();
    static auto fields(auto& self) { return std::tie(self.centroids); }
  };
};

}  // namespace hearsay::wire
