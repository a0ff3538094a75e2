#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/id_map.hpp"
#include "protocols/env.hpp"
#include "protocols/stream.hpp"
#include "protocols/traffic.hpp"
#include "wire/messages.hpp"
#include "wire/seal.hpp"

namespace hearsay {

/// Sealed datagrams below, messages above.
///
/// Two nodes share a numbered session, in which messages arrive once and in order. Either end may give up on
/// a session by moving to the next number, and the other learns of it from the next datagram. So the two
/// never disagree for long about whether the state that they built together still stands.
class Link : Pinned {
 public:
  Link(Env& env, std::uint32_t incarnation, const std::optional<wire::Key>& key);

  /// The first is used, except with a peer that uses another of them, as one that missed a rotation does.
  void set_keys(std::span<const wire::Key> keys);

  /// In order and acknowledged. The peer must have been heard from.
  void send(NodeId peer, const wire::Message& message);
  /// Once, with no promise. The peer must have been heard from.
  void post(NodeId peer, const wire::Message& message);
  /// The same to anyone. An id of 0 reaches whichever node has the address.
  void post(const wire::Contact& to, const wire::Message& message);
  /// The same under one of the keys that are not in use.
  void post(const wire::Contact& to, const wire::Message& message, std::uint16_t spare_key);
  /// Pings a node that has been out of reach, once with each key, since it may have only some of ours.
  void knock(const wire::Contact& to);
  /// Makes sure that some datagram goes to the peer at the end of this call.
  void touch(NodeId peer);
  /// Abandons the session and all that is queued in it.
  void reset(NodeId peer);
  void reincarnate(std::uint32_t incarnation);
  /// Takes these peers as just heard from. Each must do the same for this node.
  void assume(std::span<const wire::Contact> peers);

  void receive(const Address& from, std::string_view datagram);
  /// Packs what this call queued for each peer into as few datagrams as it can.
  void flush();

  [[nodiscard]] std::uint32_t incarnation() const { return header_.incarnation; }
  [[nodiscard]] std::uint32_t boot() const { return header_.boot; }
  /// The peer must have been heard from.
  [[nodiscard]] wire::Contact contact(NodeId peer) const { return channels_.find(peer)->contact; }
  [[nodiscard]] Time last_heard(NodeId peer) const;
  /// The usual time until an answer comes, if that has been measured.
  [[nodiscard]] std::optional<Duration> round_trip(NodeId peer) const;
  void note_round_trip(NodeId peer, Duration sample);
  /// Only one peer's is kept: the last that was given to `time_sends_to`.
  [[nodiscard]] Time last_sent() const { return last_sent_; }
  void time_sends_to(NodeId peer) { timed_ = peer; }
  [[nodiscard]] bool all_acknowledged() const;
  [[nodiscard]] const Traffic& traffic() const { return traffic_; }

  /// The three steps of Node::prefetch.
  void prefetch_self() const { prefetch(this, sizeof(Link)); }
  void prefetch_ids() const { prefetch(channels_.ids()); }
  void prefetch_channel(std::string_view datagram) const;

  /// Ordered messages are about to be delivered, so both ways work.
  Signal<const wire::Contact&> in_session;
  Signal<NodeId> session_ended;  ///< By the peer, or by a restart. `contact` is still the old one.
  Signal<NodeId> stalled;        ///< Resends go unanswered.
  Signal<NodeId> broken;         ///< They have for too long, or the stream is damaged.
  Signal<const wire::Contact&> moved;
  /// A datagram came under a key that neither end has in use. It may be a replay.
  Signal<const wire::Contact&, std::uint16_t> heard_in_spare_key;
  Signal<const Address&, const wire::Header&, const wire::Message*> from_own_id;
  Signal<const wire::Contact&, const wire::Message&> delivered;

 private:
  // Senders number all their datagrams in one series, so a recipient sees gaps. One that is overtaken by more
  // than the window counts as lost.
  struct ReplayWindow {
    std::uint64_t newest = 0;
    std::uint64_t seen = 0;

    bool admit(std::uint64_t counter);
  };

  // What is kept of every peer. Most of a node's memory is these.
  struct Channel {
    wire::Contact contact;
    ReplayWindow replays;
    Time last_heard = kLongAgo;
    std::uint32_t boot = 0;
    std::uint32_t session = 0;
    std::uint32_t last_sequence = 0;  // This and the next are as the last transfer left them.
    std::uint32_t received = 0;
    std::chrono::duration<float, std::micro> round_trip{};  // 0 until measured.
  };

  // What is kept only while ordered messages are on their way.
  struct Transfer {
    Transfer(Link& link, const Channel& channel);

    Outbox outbox;
    Inbox inbox;
    std::optional<wire::Purpose> ack_owed;
    int resends = 0;
    Time progress_at;
    Timer ack_timer;
    Timer resend_timer;
  };

  // What is kept only until the end of the call.
  struct Errand {
    NodeId peer{};
    std::string loose;
    wire::Purpose purpose{};
    bool must_send = false;
  };

  Errand& errand(NodeId peer);
  Transfer& transfer(const Channel& channel);
  Transfer* find_transfer(NodeId peer);
  Channel* admit(const wire::Contact& sender, const wire::Header& header, const wire::Frame& frame);
  void note_key(const wire::Header& header);
  void make_room();
  void start_session(Channel& channel, std::uint32_t number);
  void receive_in_session(Channel& channel, const wire::Frame& frame);
  void acknowledge(Channel& channel, std::uint32_t sequence);
  void resend(NodeId peer);
  [[nodiscard]] Duration resend_wait(const Channel& channel, const Transfer& transfer) const;
  void flush(Errand& errand);
  void emit(const Channel& channel, Transfer* transfer, const Outbox::Segment* segment, const Errand& errand);
  void transmit(const wire::Contact& to, const wire::Frame& frame, wire::Purpose purpose,
                std::uint16_t key = 0);
  std::optional<wire::Message> take(const Address& from, std::string_view& bytes);
  void reject(const Address& from, wire::Rejection why);

  Env& env_;
  wire::Header header_;
  IdMap<Channel> channels_;
  std::vector<Errand> errands_;
  std::map<NodeId, Transfer> transfers_;
  NodeId timed_{};
  Time last_sent_ = kLongAgo;
  wire::Sealer sealer_;
  std::map<NodeId, std::uint16_t> other_keys_;
  Traffic traffic_;
  // Above the number of every forgotten session, so that a peer that remembers one learns that it has ended.
  std::uint32_t first_session_ = 1;
  Time warned_at_ = kLongAgo;
};

}  // namespace hearsay
