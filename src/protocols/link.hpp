#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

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

  /// In order and acknowledged. The peer must have been heard from.
  void send(NodeId peer, const wire::Message& message);
  /// Once, with no promise. An id of 0 reaches whichever node has the address.
  void post(const wire::Contact& to, const wire::Message& message);
  /// Makes sure that some datagram goes to the peer at the end of this call.
  void touch(NodeId peer);
  /// Abandons the session and all that is queued in it.
  void reset(NodeId peer);
  void reincarnate(std::uint32_t incarnation);

  void receive(const Address& from, std::string_view datagram);
  /// Packs what this call queued for each peer into as few datagrams as it can.
  void flush();

  [[nodiscard]] std::uint32_t incarnation() const { return header_.incarnation; }
  [[nodiscard]] std::uint32_t boot() const { return header_.boot; }
  [[nodiscard]] Time last_heard(NodeId peer) const;
  [[nodiscard]] Time last_sent(NodeId peer) const;
  [[nodiscard]] bool all_acknowledged() const;
  [[nodiscard]] const Traffic& traffic() const { return traffic_; }

  Signal<const wire::Contact&, const wire::Message&> delivered;
  Signal<const wire::Contact&>
      in_session;                ///< Ordered messages are about to be delivered, so both ways work.
  Signal<NodeId> session_ended;  ///< By the peer, or by a restart.
  Signal<NodeId> stalled;        ///< Resends go unanswered.
  Signal<NodeId> broken;         ///< They have for too long, or the stream is damaged.
  Signal<const wire::Contact&> moved;
  Signal<const Address&, const wire::Header&, const wire::Message*> from_own_id;

 private:
  // Senders number all their datagrams in one series, so a recipient sees gaps and needs a wide window.
  struct ReplayWindow {
    std::uint64_t newest = 0;
    std::bitset<256> seen;

    bool admit(std::uint64_t counter);
  };

  struct Session {
    std::uint32_t number = 0;
    Outbox outbox;
    Inbox inbox;
    std::optional<wire::Purpose> ack_owed;
    int resends = 0;
    Time progress_at;
  };

  struct Channel {
    Channel(Link& link, NodeId peer);

    wire::Contact contact;
    std::uint32_t boot = 0;
    ReplayWindow replays;
    Session session;
    std::vector<std::string> loose;
    wire::Purpose loose_purpose{};
    bool must_send = false;
    std::optional<Duration> round_trip;
    Time last_heard = kLongAgo;
    Time last_sent = kLongAgo;
    Timer ack_timer;
    Timer resend_timer;
  };

  Channel* find(NodeId peer);
  Channel* admit(const wire::Contact& sender, const wire::Header& header, const wire::Frame& frame);
  void make_room();
  void start_session(Channel& channel, std::uint32_t number);
  void receive_in_session(Channel& channel, wire::Frame& frame);
  void acknowledge(Channel& channel, std::uint64_t sequence);
  void resend(Channel& channel);
  [[nodiscard]] Duration resend_wait(const Channel& channel) const;
  void flush(Channel& channel);
  void emit(Channel& channel, const Outbox::Segment* segment, std::vector<std::string> loose);
  void transmit(const wire::Contact& to, const wire::Frame& frame, wire::Purpose purpose);
  std::optional<wire::Message> decode(const Address& from, std::string_view bytes);
  void reject(const Address& from, wire::Rejection why);

  Env& env_;
  wire::Sealer sealer_;
  wire::Header header_;
  std::map<NodeId, Channel> channels_;
  std::vector<NodeId> pending_;
  // Above the number of every forgotten session, so that a peer that remembers one learns that it has ended.
  std::uint32_t first_session_ = 1;
  Traffic traffic_;
  Time warned_at_ = kLongAgo;
};

}  // namespace hearsay
