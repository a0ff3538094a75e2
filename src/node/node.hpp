#pragma once

#include <optional>
#include <string>
#include <vector>

#include "node/key_desk.hpp"
#include "node/members.hpp"
#include "node/places/place_desk.hpp"
#include "node/streams/intake.hpp"
#include "node/streams/stream_desk.hpp"
#include "node/watch/watch_desk.hpp"

namespace hearsay {

struct NodeConfig {
  std::string name;
  Labels labels;
  Address address;
  std::optional<wire::Key> key;
  Profile profile;
  bool must_join = false;  ///< Until it has, its answers say that they are not the fleet's.
  bool discovers = true;   ///< False keeps the node to the peers that it is given, for a fixed tree.
  bool declines_children = false;
  Duration retire_after{};
  std::size_t most_series = limits::kDefaultSeries;
  std::vector<wire::Query> gossiped;
  GossipMode gossip_mode = GossipMode::kPushPull;
  MonitorFactory other_monitor;  ///< If set, every watch runs on this algorithm. All nodes must agree.
};

/// Throws InputError for a bad name or label.
void check(const NodeConfig& config);

/// What a node needs again after a restart. wire/codec.hpp has the rules for changing it.
struct Saved {
  NodeId id{};  ///< 0 for a new node.
  std::uint32_t incarnation = 0;
  std::vector<wire::Entry> entries;
  std::vector<Peer> peers;
  std::optional<wire::Location> location;
  wire::LifeRecord lives;

  static auto fields(auto& self) {
    return std::tie(self.id, self.incarnation, self.entries, self.peers, self.location, self.lives);
  }
};

/// One member of a fleet, with no I/O of its own. The agent and the simulator both drive this.
class Node : Pinned {
 public:
  /// Throws InputError for a bad name or label. Nodes that start together can skip forming a ring, if each is
  /// given its true neighbours and fingers, and the nodes whose finger it is.
  Node(const NodeConfig& config, const Saved& saved, Context& context,
       std::span<const Acquaintance> acquaintances = {});

  /// Runs `action`, which may use the parts below, and then whatever it has made due.
  template <class Action>
  void call(Context& context, Action&& action) {
    env_.enter(context);
    std::forward<Action>(action)();
    settle();
  }

  void receive(Context& context, const Address& from, std::string_view datagram);
  void wake(Context& context);
  /// Tells peers not to wait for this node. It is still expected back. Make no more calls afterwards.
  void stop(Context& context);

  /// For a driver of more nodes than fit the cache, which knows whose turn is coming. Each step, from 0 to 2,
  /// reads only what the last one fetched. An empty datagram stands for a wake.
  void prefetch(int step, std::string_view datagram) const;

  /// After each call: the state to store before that call's datagrams and replies go out, if it has changed.
  std::optional<Saved> take_unsaved();
  [[nodiscard]] Saved saved() const;

  Fleet& fleet() { return fleet_; }
  [[nodiscard]] const Fleet& fleet() const { return fleet_; }
  Members& members() { return members_; }
  WatchSet& watches() { return watches_; }
  [[nodiscard]] const WatchSet& watches() const { return watches_; }
  KeyDesk& keys() { return keys_; }
  WatchDesk& desk() { return desk_; }
  Intake& intake() { return intake_; }
  [[nodiscard]] const SeriesStore& store() const { return store_; }
  StreamDesk& streams() { return streams_; }
  PlaceDesk& places() { return places_; }
  [[nodiscard]] const PlaceDesk& places() const { return places_; }

 private:
  void save_soon();
  void settle();
  void deliver(const wire::Contact& from, const wire::Message& message);
  Answering answer(const wire::Query& query);

  Env env_;
  Fleet fleet_;
  Insistent insistent_;
  Members members_;
  KeyDesk keys_;
  WatchSet watches_;
  WatchDesk desk_;
  SeriesStore store_;
  Intake intake_;
  StreamDesk streams_;
  PlaceDesk places_;
  bool unsaved_ = true;
  Time saved_at_ = kLongAgo;
  Timer save_timer_;
};

}  // namespace hearsay
