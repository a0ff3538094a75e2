#include "protocols/link.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/limits.hpp"
#include "wire/codec.hpp"

namespace hearsay {
namespace {

// The most that a frame's own fields take, around its segment and loose messages.
constexpr std::size_t kFrameOverhead = 40;
constexpr std::size_t kRoom = limits::kDatagramBytes - wire::Sealer::kOverhead - kFrameOverhead;
constexpr std::size_t kLooseOverhead = 3;
constexpr std::size_t kMaxChannels = 4096;
constexpr int kResendsBeforeSuspicion = 2;
constexpr Duration kWarningGap = 1min;

std::size_t packed_size(const std::vector<std::string>& loose) {
  std::size_t size = 0;
  for (const std::string& message : loose) size += message.size() + kLooseOverhead;
  return size;
}

// Correcting a correction could go on for ever.
bool is_correction(const wire::Frame& frame) {
  return std::ranges::any_of(frame.loose, [](const std::string& bytes) {
    const auto message = wire::decode_message(bytes);
    return message && std::holds_alternative<wire::Outranked>(*message);
  });
}

}  // namespace

bool Link::ReplayWindow::admit(std::uint64_t counter) {
  if (counter > newest) {
    seen <<= counter - newest;
    newest = counter;
  }
  const std::uint64_t age = newest - counter;
  if (age >= seen.size() || seen[age]) return false;
  seen[age] = true;
  return true;
}

Link::Channel::Channel(Link& link, NodeId peer)
    : contact{.id = peer},
      ack_timer(link.env_, [&link, peer] { link.touch(peer); }),
      resend_timer(link.env_, [&link, this] { link.resend(*this); }) {}

Link::Link(Env& env, std::uint32_t incarnation, const std::optional<wire::Key>& key)
    : env_(env),
      sealer_(key),
      header_{.sender = env.self(),
              .incarnation = incarnation,
              .boot = static_cast<std::uint32_t>(env.random()())} {}

Link::Channel* Link::find(NodeId peer) {
  const auto found = channels_.find(peer);
  return found == channels_.end() ? nullptr : &found->second;
}

Time Link::last_heard(NodeId peer) const {
  const auto found = channels_.find(peer);
  return found == channels_.end() ? kLongAgo : found->second.last_heard;
}

Time Link::last_sent(NodeId peer) const {
  const auto found = channels_.find(peer);
  return found == channels_.end() ? kLongAgo : found->second.last_sent;
}

bool Link::all_acknowledged() const {
  return std::ranges::all_of(channels_,
                             [](const auto& entry) { return entry.second.session.outbox.empty(); });
}

void Link::send(NodeId peer, const wire::Message& message) {
  Channel* channel = find(peer);
  if (channel == nullptr) return;
  const wire::Purpose purpose = purpose_of(message);
  ++traffic_.of(purpose).messages;
  channel->session.outbox.push(encode_message(message), purpose);
  pending_.push_back(peer);
}

void Link::post(const wire::Contact& to, const wire::Message& message) {
  const wire::Purpose purpose = purpose_of(message);
  ++traffic_.of(purpose).messages;
  std::string bytes = encode_message(message);
  Channel* channel = find(to.id);
  // Hearsay about a peer's address or incarnation is worth a datagram, but must not change what we know.
  if (channel == nullptr || channel->contact != to ||
      packed_size(channel->loose) + bytes.size() > kRoom / 2) {
    transmit(to, {.incarnation = to.incarnation, .loose = {std::move(bytes)}}, purpose);
    return;
  }
  channel->loose_purpose = channel->loose.empty() ? purpose : std::max(channel->loose_purpose, purpose);
  channel->loose.push_back(std::move(bytes));
  touch(to.id);
}

void Link::touch(NodeId peer) {
  Channel* channel = find(peer);
  if (channel == nullptr) return;
  channel->must_send = true;
  pending_.push_back(peer);
}

void Link::start_session(Channel& channel, std::uint32_t number) {
  channel.session = {.number = number};
  channel.ack_timer.cancel();
  channel.resend_timer.cancel();
}

void Link::reset(NodeId peer) {
  if (Channel* channel = find(peer)) start_session(*channel, channel->session.number + 1);
}

void Link::reincarnate(std::uint32_t incarnation) {
  header_.incarnation = incarnation;
  for (const auto& [peer, channel] : channels_) {
    reset(peer);
    session_ended(peer);
  }
}

void Link::receive(const Address& from, std::string_view datagram) {
  traffic_.received_bytes += datagram.size() + from.header_bytes();
  const auto outcome = sealer_.open(datagram, env_.self());
  const auto* opened = std::get_if<wire::Opened>(&outcome);
  if (opened == nullptr) {
    reject(from, std::get<wire::Rejection>(outcome));
    return;
  }
  const wire::Header& header = opened->header;
  auto frame = wire::decode<wire::Frame>(opened->payload);
  if (!frame || header.sender == NodeId{}) {
    reject(from, wire::Rejection::kMalformed);
    return;
  }
  if (header.sender == env_.self()) {
    const auto message = frame->loose.empty() ? std::nullopt : decode(from, frame->loose.front());
    from_own_id(from, header, message ? &*message : nullptr);
    return;
  }

  const wire::Contact sender{.id = header.sender, .incarnation = header.incarnation, .address = from};
  if (header.to_anyone || frame->incarnation != incarnation()) {
    // This could be a replay from before we started, so all it earns is word of who we are now.
    if (!is_correction(*frame)) post(sender, wire::Pong{});
    return;
  }
  Channel* channel = admit(sender, header, *frame);
  if (channel == nullptr) return;
  if (frame->session != 0) receive_in_session(*channel, *frame);
  for (const std::string& bytes : frame->loose) {
    if (const auto message = decode(from, bytes)) delivered(channel->contact, *message);
  }
}

Link::Channel* Link::admit(const wire::Contact& sender, const wire::Header& header,
                           const wire::Frame& frame) {
  if (!channels_.contains(sender.id)) make_room();
  Channel& channel = channels_.try_emplace(sender.id, *this, sender.id).first->second;
  if (sender.incarnation > channel.contact.incarnation) {
    channel.contact = sender;
    channel.boot = header.boot;
    channel.replays = {};
    start_session(channel, first_session_);
    session_ended(sender.id);
  } else if (sender.incarnation < channel.contact.incarnation || header.boot != channel.boot) {
    reject(sender.address, wire::Rejection::kOldIncarnation);
    if (!is_correction(frame)) {
      transmit(
          sender,
          {.incarnation = sender.incarnation, .loose = {encode_message(wire::Outranked{channel.contact})}},
          wire::Purpose::kLiveness);
    }
    return nullptr;
  }
  if (!channel.replays.admit(header.counter)) {
    reject(sender.address, wire::Rejection::kReplayed);
    return nullptr;
  }
  channel.last_heard = env_.now();
  if (header.counter == channel.replays.newest && channel.contact.address != sender.address) {
    channel.contact.address = sender.address;
    moved(channel.contact);
  }
  return &channel;
}

void Link::make_room() {
  if (channels_.size() < kMaxChannels) return;
  const auto stalest =
      std::ranges::min_element(channels_, {}, [](const auto& entry) { return entry.second.last_heard; });
  const NodeId peer = stalest->first;
  first_session_ = std::max(first_session_, stalest->second.session.number + 1);
  channels_.erase(stalest);
  session_ended(peer);
}

void Link::receive_in_session(Channel& channel, wire::Frame& frame) {
  const NodeId peer = channel.contact.id;
  if (frame.session < channel.session.number) {
    touch(peer);
    return;
  }
  if (frame.session > channel.session.number) {
    start_session(channel, frame.session);
    session_ended(peer);
  }
  acknowledge(channel, frame.ack);
  if (frame.sequence == 0) return;

  Session& session = channel.session;
  const auto messages = session.inbox.accept(frame.sequence, std::move(frame.segment));
  if (!messages) {
    reject(channel.contact.address, wire::Rejection::kMalformed);
    reset(peer);
    broken(peer);
    return;
  }
  session.ack_owed = session.ack_owed.value_or(wire::Purpose::kLiveness);
  // The sender of a long message is waiting for room in its window.
  if (frame.sequence % (Outbox::kWindow / 2) == 0) touch(peer);
  channel.ack_timer.within(env_.profile().ack_delay);
  in_session(channel.contact);
  for (const std::string& bytes : *messages) {
    const auto message = decode(channel.contact.address, bytes);
    if (!message || session.number != frame.session) continue;
    session.ack_owed = std::max(session.ack_owed, std::optional(purpose_of(*message)));
    delivered(channel.contact, *message);
  }
}

void Link::acknowledge(Channel& channel, std::uint64_t sequence) {
  Session& session = channel.session;
  const auto last = session.outbox.acknowledge(sequence);
  if (!last) return;
  if (last->sent_at) {
    const Duration sample = env_.now() - *last->sent_at;
    channel.round_trip = (channel.round_trip.value_or(sample) * 3 + sample) / 4;
  }
  session.resends = 0;
  session.progress_at = env_.now();
  channel.resend_timer.at(session.outbox.unacknowledged().empty() ? kNever
                                                                  : env_.now() + resend_wait(channel));
  pending_.push_back(channel.contact.id);
}

Duration Link::resend_wait(const Channel& channel) const {
  const Profile& profile = env_.profile();
  const Duration usual =
      channel.round_trip ? scaled(*channel.round_trip, 1.5) + (3 * profile.ack_delay) : profile.first_resend;
  return std::min(scaled(usual, 1 + (0.5 * channel.session.resends)), std::max(usual, profile.give_up / 8));
}

void Link::resend(Channel& channel) {
  Session& session = channel.session;
  const NodeId peer = channel.contact.id;
  // Counting resends as well keeps a pause of our own from looking like the peer's silence.
  constexpr int kLeastResends = 6;
  if (session.resends >= kLeastResends && env_.now() - session.progress_at > env_.profile().give_up) {
    reset(peer);
    broken(peer);
    return;
  }
  // A silent peer gets one segment, not the whole window.
  const bool silent = session.resends > 0 && channel.last_heard <= session.progress_at;
  for (Outbox::Segment& segment : session.outbox.unacknowledged()) {
    segment.sent_at.reset();
    emit(channel, &segment, {});
    if (silent) break;
  }
  ++session.resends;
  channel.resend_timer.after(resend_wait(channel));
  if (session.resends >= kResendsBeforeSuspicion) stalled(peer);
}

void Link::flush() {
  // Signals raised on the way may queue more.
  while (!pending_.empty()) {
    for (const NodeId peer : std::exchange(pending_, {})) {
      if (Channel* channel = find(peer)) flush(*channel);
    }
  }
}

void Link::flush(Channel& channel) {
  Session& session = channel.session;
  if (session.outbox.waiting_bytes() > limits::kQueuedBytesPerPeer) {
    reset(channel.contact.id);
    broken(channel.contact.id);
  }
  while (true) {
    const auto* segment = session.outbox.cut(kRoom - packed_size(channel.loose), env_.now());
    if (segment == nullptr && !channel.must_send) return;
    channel.must_send = false;
    emit(channel, segment, std::exchange(channel.loose, {}));
    if (segment != nullptr && channel.resend_timer.due() == kNever) {
      session.progress_at = env_.now();
      channel.resend_timer.after(resend_wait(channel));
    }
  }
}

void Link::emit(Channel& channel, const Outbox::Segment* segment, std::vector<std::string> loose) {
  Session& session = channel.session;
  wire::Purpose purpose = loose.empty() ? wire::Purpose::kLiveness : channel.loose_purpose;
  wire::Frame frame{
      .incarnation = channel.contact.incarnation, .session = session.number, .loose = std::move(loose)};
  if (segment != nullptr) {
    frame.sequence = segment->sequence;
    frame.segment = segment->bytes;
    purpose = std::max(purpose, segment->purpose);
  }
  if (session.ack_owed) {
    frame.ack = session.inbox.received();
    if (segment == nullptr && frame.loose.empty()) {
      purpose = *session.ack_owed;
      ++traffic_.of(purpose).acks;
    }
    session.ack_owed.reset();
    channel.ack_timer.cancel();
  }
  channel.last_sent = env_.now();
  transmit(channel.contact, frame, purpose);
}

void Link::transmit(const wire::Contact& to, const wire::Frame& frame, wire::Purpose purpose) {
  ++header_.counter;
  header_.to_anyone = to.id == NodeId{};
  std::string datagram = sealer_.seal(header_, to.id, wire::encode(frame));
  traffic_.of(purpose) += {.datagrams = 1, .bytes = datagram.size() + to.address.header_bytes()};
  env_.send(to.address, std::move(datagram));
}

std::optional<wire::Message> Link::decode(const Address& from, std::string_view bytes) {
  auto message = wire::decode_message(bytes);
  if (!message) reject(from, wire::Rejection::kMalformed);
  return message;
}

void Link::reject(const Address& from, wire::Rejection why) {
  ++traffic_.rejected.at(static_cast<std::size_t>(why));
  const bool wrong_key = why == wire::Rejection::kWrongKey;
  if ((!wrong_key && why != wire::Rejection::kUnknownVersion) || env_.now() - warned_at_ < kWarningGap)
    return;
  warned_at_ = env_.now();
  env_.notify({.kind = Event::Kind::kProblem,
               .subject = to_string(from),
               .state = std::string(to_string(why)),
               .detail = wrong_key
                             ? "it has another fleet key, or only one of us has a key; give every agent "
                               "the same --key-file"
                             : fmt::format("it does not speak version {} of the hearsay protocol",
                                           wire::kProtocolVersion)});
}

}  // namespace hearsay
