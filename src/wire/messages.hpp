#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "core/address.hpp"
#include "core/id.hpp"
#include "core/text.hpp"
#include "core/time.hpp"
#include "stats/boundary.hpp"
#include "wire/queries.hpp"

/// The schema of all that peers say to each other. wire/codec.hpp has the rules for changing it.
namespace hearsay::wire {

/// What traffic is for. A datagram that serves several is charged to the last of them in this list.
enum class Purpose : std::uint8_t {
  kLiveness,
  kRing,
  kFingers,
  kTree,
  kCoordinates,
  kRules,
  kQuery,
  kGossip,
  kAlert,  ///< Confirming and announcing states, and fitting and spreading models.
  kWatch,  ///< Keeping verdicts right.
  kLast = kWatch
};
std::string_view to_string(Purpose purpose);

/// The payload of a datagram.
struct Frame {
  std::uint32_t incarnation = 0;  ///< The recipient's, so that no datagram outlives a restart.
  std::uint32_t session = 0;      ///< 0 outside any session.
  std::uint32_t ack = 0;
  std::uint32_t sequence = 0;
  std::string_view segment;  ///< The next bytes of the ordered stream of length-prefixed messages.
  std::string_view loose;    ///< Messages sent once, with no acknowledgement, end to end.

  static auto fields(auto& self) {
    return std::tie(self.incarnation, self.session, self.ack, self.sequence, self.segment, self.loose);
  }
};

// Liveness

struct Ping {
  NodeId on_behalf_of{};
  static auto fields(auto& self) { return std::tie(self.on_behalf_of); }
};

struct Pong {
  NodeId on_behalf_of{};
  static auto fields(auto& self) { return std::tie(self.on_behalf_of); }
};

struct PingForMe {
  Contact target;
  static auto fields(auto& self) { return std::tie(self.target); }
};

struct Vouch {
  NodeId target{};
  static auto fields(auto& self) { return std::tie(self.target); }
};

struct Introduction {
  std::string name;
  Labels labels;
  Address seen_at;  ///< The recipient's address, as the sender sees it.
  bool wants_reply = false;
  std::uint64_t uptime_ms = 0;
  bool declines_children = false;
  static auto fields(auto& self) {
    return std::tie(self.name, self.labels, self.seen_at, self.wants_reply, self.uptime_ms,
                    self.declines_children);
  }
};

/// "Expect my heartbeats, and if they stop, tell these nodes." An interval of zero revokes it.
struct Will {
  Duration interval{};
  std::vector<Contact> mourners;
  static auto fields(auto& self) { return std::tie(self.interval, self.mourners); }
};

struct Obituary {
  NodeId id{};
  std::uint32_t incarnation = 0;
  static auto fields(auto& self) { return std::tie(self.id, self.incarnation); }
};

/// "I know your id from a later incarnation, or another boot of this one."
struct Outranked {
  Contact by;
  static auto fields(auto& self) { return std::tie(self.by); }
};

/// Between two agents with one id. Echoing the other's boot number proves that this is no replay.
struct Twin {
  std::uint32_t echo = 0;
  Duration uptime{};
  Address seen_at;
  bool wants_reply = false;
  static auto fields(auto& self) { return std::tie(self.echo, self.uptime, self.seen_at, self.wants_reply); }
};

// The ring

struct NeighbourDigest {
  Hash digest{};
  static auto fields(auto& self) { return std::tie(self.digest); }
};

struct Neighbours {
  std::vector<Contact> contacts;
  bool wants_reply = false;
  static auto fields(auto& self) { return std::tie(self.contacts, self.wants_reply); }
};

struct Lookup {
  std::uint32_t request = 0;
  NodeId key{};
  Contact origin;  ///< The first hop fills this in.
  std::uint32_t hops = 0;
  /// For the ring, a node looks itself up and wants its successor. For a query, it wants the owner's name.
  Purpose purpose{};
  bool careful = false;         ///< An earlier try was lost, so each hop is acknowledged.
  std::uint8_t candidates = 0;  ///< How many of the owner and its successors to recommend as a finger.
  static auto fields(auto& self) {
    return std::tie(self.request, self.key, self.origin, self.hops, self.purpose, self.careful,
                    self.candidates);
  }
};

struct Found {
  std::uint32_t request = 0;
  std::uint32_t hops = 0;
  std::string name;
  Purpose purpose{};
  std::vector<Contact> candidates;  ///< An empty one is the sender.
  static auto fields(auto& self) {
    return std::tie(self.request, self.hops, self.name, self.purpose, self.candidates);
  }
};

/// A ping that, between strangers, leads to no introduction.
struct FingerPing {};
struct FingerPong {};

// The tree

/// From a child. The first one attaches it.
struct Subtree {
  std::uint32_t size = 0;
  std::uint32_t height = 0;
  bool operator==(const Subtree&) const = default;
  static auto fields(auto& self) { return std::tie(self.size, self.height); }
};

/// Ends an edge: from a child that moves, or from a parent that is full.
struct Detach {};

/// The root's last count of the nodes in reach.
struct View {
  std::uint64_t nodes = 0;
  static auto fields(auto& self) { return std::tie(self.nodes); }
};

// Coordinates

struct Probe {
  Duration sent{};  ///< By the prober's clock, which goes round.
  bool wants_stranger = false;
  static auto fields(auto& self) { return std::tie(self.sent, self.wants_stranger); }
};

struct Echo {
  Duration sent{};
  Location location;
  std::optional<Contact> stranger;  ///< Whom to probe next.

  [[nodiscard]] bool valid() const { return location.valid(); }
  static auto fields(auto& self) { return std::tie(self.sent, self.location, self.stranger); }
};

// Collect

struct Ask {
  Hash round{};
  Duration limit{};   ///< The asker ignores replies this long after it began.
  Duration budget{};  ///< When to send what has come in so far.
  Query query;
  Purpose purpose{};
  static auto fields(auto& self) {
    return std::tie(self.round, self.limit, self.budget, self.query, self.purpose);
  }
};

/// One part of a subtree's answer. Parts never overlap.
struct Reply {
  Hash round{};
  std::uint64_t nodes = 0;
  std::optional<Answer> answer;
  bool more = false;
  bool lost = false;  ///< Some branch could not be asked, or went away before it replied.
  Purpose purpose{};
  static auto fields(auto& self) {
    return std::tie(self.round, self.nodes, self.answer, self.more, self.lost, self.purpose);
  }
};

// Gossip

struct Rumour {
  Query query;
  GossipMode mode{};
  std::uint64_t epoch = 0;
  std::uint64_t last_epoch = 0;  ///< The topic ends after this one, unless a node that keeps it says more.
  Duration elapsed{};            ///< Since the epoch began.
  std::optional<Holding<AnyAnswer>> part;
  bool is_reply = false;

  [[nodiscard]] bool valid() const {
    return is_divisible(empty_answer(query)) && (!part || part->summary.answer.index() == query.index());
  }
  static auto fields(auto& self) {
    return std::tie(self.query, self.mode, self.epoch, self.last_epoch, self.elapsed, self.part,
                    self.is_reply);
  }
};

// The registry

/// Orders the versions of an entry. A rule's edits count in `major`, and its models and states in `minor`.
struct Stamp {
  std::uint64_t major = 0;
  NodeId author{};
  std::uint64_t minor = 0;
  NodeId writer{};

  [[nodiscard]] auto generation() const { return std::pair(major, author); }
  auto operator<=>(const Stamp&) const = default;
  static auto fields(auto& self) { return std::tie(self.major, self.author, self.minor, self.writer); }
};

struct Entry {
  std::string key;
  Stamp stamp;
  std::string value;
  static auto fields(auto& self) { return std::tie(self.key, self.stamp, self.value); }
};

struct Entries {
  std::vector<Entry> entries;
  Purpose purpose{};
  static auto fields(auto& self) { return std::tie(self.entries, self.purpose); }
};

/// One step of comparing registries across an edge. The child starts, and the steps alternate.
struct Sync {
  enum class Step : std::uint8_t { kDigest, kInventory, kWanted, kDone, kLast = kDone };

  Step step{};
  std::uint32_t attachment = 0;  ///< Counts the child's changes of parent, so that it can ignore old steps.
  std::vector<Hash> hashes;
  static auto fields(auto& self) { return std::tie(self.step, self.attachment, self.hashes); }
};

// Watches

/// Lend, child to parent: where the subtree stands, and what it draws loans on.
struct Report {
  Sums sums;
  double shares = 0;
  /// Stakes: the sizes of its nodes' own excesses, added up for those above the threshold and those below.
  double above = 0;
  double below = 0;
  bool repaid = false;      ///< The whole subtree has answered a recall, so these are its true sums.
  std::uint32_t spent = 0;  ///< Reports made in the subtree since its last, this one included.

  [[nodiscard]] bool valid() const { return shares >= 0 && above >= 0 && below >= 0; }
  static auto fields(auto& self) {
    return std::tie(self.sums, self.shares, self.above, self.below, self.repaid, self.spent);
  }
};

/// Lend, parent to child: the verdict, and the terms of the loans.
struct Policy {
  bool breached = false;
  std::optional<Sums> loan;  ///< For each share. With none this is a recall, and every change is reported.
  double per_stake = 0;      ///< More excess, for each unit of stake on the verdict's side.
  double band = 0;           ///< A node returns a surplus of this many loans. With 0 it keeps any surplus.

  [[nodiscard]] bool keeps_surplus() const { return loan && band == 0; }
  [[nodiscard]] bool valid() const { return band == 0 || band >= 1; }
  bool operator==(const Policy&) const = default;
  static auto fields(auto& self) { return std::tie(self.breached, self.loan, self.per_stake, self.band); }
};

/// Child to parent: the subtree's rows, counted no further than the rule needs.
struct RowCount {
  std::uint32_t rows = 0;
  static auto fields(auto& self) { return std::tie(self.rows); }
};

/// DReMo, to any neighbour: the part of the sender's knowledge that it chooses to share.
struct Share {
  Sums sums;
  static auto fields(auto& self) { return std::tie(self.sums); }
};

using WatchBody = std::variant<Report, Policy, RowCount, Share>;

struct WatchNews {
  std::uint64_t tag = 0;  ///< Names the watch and the versions of its rule and model.
  std::string group;
  WatchBody body;
  static auto fields(auto& self) { return std::tie(self.tag, self.group, self.body); }
};

// The first 15 have one-byte tags, so the frequent ones stand first.
using Message = std::variant<WatchNews, Ping, Pong, Ask, Reply, Entries, Sync, NeighbourDigest, Lookup, Found,
                             Subtree, View, Neighbours, Introduction, Will, Detach, PingForMe, Vouch,
                             Obituary, Outranked, Twin, Rumour, Probe, Echo, FingerPing, FingerPong>;

Purpose purpose_of(const Message& message);
/// Whether a replay can do no harm, so that nothing need be remembered about a stranger who sends it.
bool is_casual(const Message& message);

// The codec's templates are expanded once, behind these.
std::string encode_query(const Query& query);
std::string encode_message(const Message& message);
/// Takes the first message off the front. If it is malformed, the rest goes too.
std::optional<Message> take_message(std::string_view& bytes);

}  // namespace hearsay::wire
