#include "protocols/link.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/limits.hpp"
#include "wire/codec.hpp"

namespace hearsay {
namespace {

// The most that a frame's own fields take, around its segment and loose messages.
constexpr std::size_t kFrameOverhead = 32;
constexpr std::size_t kRoom = limits::kDatagramBytes - wire::Sealer::kOverhead - kFrameOverhead;
constexpr std::size_t kMaxChannels = 4096;
// A session ends before its numbers run out.
constexpr std::uint32_t kLastSequence = 4'000'000'000;
constexpr int kResendsBeforeSuspicion = 2;
constexpr Duration kWarningGap = 1min;

template <class Test>
bool all_loose(const wire::Frame& frame, Test test) {
  for (std::string_view rest = frame.loose; !rest.empty();) {
    if (const auto message = wire::take_message(rest); !message || !test(*message)) return false;
  }
  return true;
}

// Correcting a correction could go on for ever.
bool may_be_corrected(const wire::Frame& frame) {
  return all_loose(frame,
                   [](const auto& message) { return !std::holds_alternative<wire::Outranked>(message); });
}

}  // namespace

bool Link::ReplayWindow::admit(std::uint64_t counter) {
  constexpr std::uint64_t kWidth = 64;
  if (counter > newest) {
    seen = counter - newest < kWidth ? seen << (counter - newest) : 0;
    newest = counter;
  }
  const std::uint64_t age = newest - counter;
  if (age >= kWidth || ((seen >> age) & 1U) != 0) return false;
  seen |= 1ULL << age;
  return true;
}

Link::Transfer::Transfer(Link& link, const Channel& channel)
    : outbox(channel.last_sequence),
      inbox(channel.received),
      ack_timer(link.env_, [&link, peer = channel.contact.id] { link.touch(peer); }),
      resend_timer(link.env_, [&link, peer = channel.contact.id] { link.resend(peer); }) {}

Link::Link(Env& env, std::uint32_t incarnation, const std::optional<wire::Key>& key)
    : env_(env),
      header_{.sender = env.self(),
              .incarnation = incarnation,
              .boot = static_cast<std::uint32_t>(env.random()()) | 1U},
      sealer_(key ? std::span(&*key, 1) : std::span<const wire::Key>()) {}

void Link::set_keys(std::span<const wire::Key> keys) {
  sealer_ = wire::Sealer(keys);
  std::erase_if(other_keys_, [&](const auto& entry) {
    return std::ranges::count(keys, entry.second, &wire::Key::wire_id) == 0;
  });
}

void Link::note_key(const wire::Header& header) {
  if (header.is_courtesy || header.key == sealer_.first_key()) {
    other_keys_.erase(header.sender);
    return;
  }
  if (other_keys_.size() >= kMaxChannels) other_keys_.clear();
  other_keys_[header.sender] = header.key;
}

Link::Errand& Link::errand(NodeId peer) {
  const auto found = std::ranges::find(errands_, peer, &Errand::peer);
  return found != errands_.end() ? *found : errands_.emplace_back(peer);
}

Link::Transfer& Link::transfer(const Channel& channel) {
  errand(channel.contact.id);
  return transfers_.try_emplace(channel.contact.id, *this, channel).first->second;
}

Link::Transfer* Link::find_transfer(NodeId peer) {
  const auto found = transfers_.find(peer);
  return found == transfers_.end() ? nullptr : &found->second;
}

Time Link::last_heard(NodeId peer) const {
  const Channel* channel = channels_.find(peer);
  return channel == nullptr ? kLongAgo : channel->last_heard;
}

std::optional<Duration> Link::round_trip(NodeId peer) const {
  const Channel* channel = channels_.find(peer);
  if (channel == nullptr || channel->round_trip == 0s) return std::nullopt;
  return duration_cast<Duration>(channel->round_trip);
}

void Link::note_round_trip(NodeId peer, Duration sample) {
  Channel* channel = channels_.find(peer);
  // A longer one spans a pause or a jump of the clock, and would put off every resend by as much.
  if (channel == nullptr || sample > env_.profile().give_up / 4) return;
  sample = std::max<Duration>(1us, sample);
  channel->round_trip = channel->round_trip == 0s ? sample : (channel->round_trip * 3 + sample) / 4;
}

bool Link::all_acknowledged() const {
  return std::ranges::all_of(transfers_, [](const auto& entry) { return entry.second.outbox.empty(); });
}

void Link::send(NodeId peer, const wire::Message& message) {
  const Channel* channel = channels_.find(peer);
  if (channel == nullptr) return;
  const wire::Purpose purpose = purpose_of(message);
  ++traffic_.of(purpose).messages;
  transfer(*channel).outbox.push(encode_message(message), purpose);
}

void Link::post(NodeId peer, const wire::Message& message) {
  const wire::Purpose purpose = purpose_of(message);
  ++traffic_.of(purpose).messages;
  std::string bytes = encode_message(message);
  Errand& due = errand(peer);
  if (due.loose.size() + bytes.size() > kRoom / 2) {
    const wire::Contact to = contact(peer);
    transmit(to, {.incarnation = to.incarnation, .loose = bytes}, purpose);
    return;
  }
  due.loose = due.loose.empty() ? std::move(bytes) : due.loose + bytes;
  due.purpose = std::max(due.purpose, purpose);
  due.must_send = true;
}

void Link::post(const wire::Contact& to, const wire::Message& message) {
  if (const Channel* channel = channels_.find(to.id); channel != nullptr && channel->contact == to) {
    post(to.id, message);
    return;
  }
  // Hearsay about a peer's address or incarnation is worth a datagram, but must not change what we know.
  post(to, message, 0);
}

void Link::post(const wire::Contact& to, const wire::Message& message, std::uint16_t spare_key) {
  const wire::Purpose purpose = purpose_of(message);
  ++traffic_.of(purpose).messages;
  transmit(to, {.incarnation = to.incarnation, .loose = encode_message(message)}, purpose, spare_key);
}

void Link::knock(const wire::Contact& to) {
  other_keys_.erase(to.id);
  post(to, wire::Ping{});
  for (const auto& [key_id, key] : sealer_.spare_keys()) post(to, wire::Ping{}, key_id);
}

void Link::touch(NodeId peer) { errand(peer).must_send = true; }

void Link::start_session(Channel& channel, std::uint32_t number) {
  channel.session = number;
  channel.last_sequence = channel.received = 0;
  transfers_.erase(channel.contact.id);
}

void Link::reset(NodeId peer) {
  if (Channel* channel = channels_.find(peer)) start_session(*channel, channel->session + 1);
}

void Link::reincarnate(std::uint32_t incarnation) {
  header_.incarnation = incarnation;
  for (const NodeId peer : channels_.ids()) {
    reset(peer);
    session_ended(peer);
  }
}

void Link::assume(std::span<const wire::Contact> peers) {
  channels_.reserve(channels_.size() + peers.size());
  for (const wire::Contact& peer : peers)
    channels_.insert(peer.id, {.contact = peer, .last_heard = env_.now(), .session = first_session_});
}

void Link::prefetch_channel(std::string_view datagram) const {
  if (const Channel* channel = channels_.find(datagram.empty() ? timed_ : wire::Sealer::sender_of(datagram)))
    prefetch(channel, sizeof(Channel));
}

void Link::receive(const Address& from, std::string_view datagram) {
  traffic_.received_bytes += datagram.size() + from.header_bytes();
  wire::Sealer::Room room;
  const auto outcome = sealer_.open(datagram, env_.self(), room);
  const auto* opened = std::get_if<wire::Opened>(&outcome);
  if (opened == nullptr) {
    reject(from, std::get<wire::Rejection>(outcome));
    return;
  }
  const wire::Header& header = opened->header;
  const auto frame = wire::decode<wire::Frame>(opened->payload);
  if (!frame || header.sender == NodeId{}) {
    reject(from, wire::Rejection::kMalformed);
    return;
  }
  note_key(header);
  std::string_view loose = frame->loose;
  if (header.sender == env_.self()) {
    const auto message = loose.empty() ? std::nullopt : take(from, loose);
    from_own_id(from, header, message ? &*message : nullptr);
    return;
  }

  wire::Contact sender{.id = header.sender, .incarnation = header.incarnation, .address = from};
  if (header.is_courtesy && header.key != sealer_.first_key()) heard_in_spare_key(sender, header.key);
  if (header.to_anyone || frame->incarnation != incarnation()) {
    // This could be a replay from before we started, so all it earns is word of who we are now.
    if (may_be_corrected(*frame)) post(sender, wire::Pong{});
    return;
  }
  if (frame->session != 0 || channels_.find(sender.id) != nullptr || !all_loose(*frame, wire::is_casual)) {
    Channel* channel = admit(sender, header, *frame);
    if (channel == nullptr) return;
    sender = channel->contact;
    if (frame->session != 0) receive_in_session(*channel, *frame);
  }
  while (!loose.empty()) {
    if (const auto message = take(from, loose)) delivered(sender, *message);
  }
}

Link::Channel* Link::admit(const wire::Contact& sender, const wire::Header& header,
                           const wire::Frame& frame) {
  Channel* channel = channels_.find(sender.id);
  if (channel == nullptr) {
    make_room();
    channel = &channels_.insert(sender.id, {.contact = {.id = sender.id}});
  }
  if (channel->boot == 0) channel->boot = header.boot;
  if (sender.incarnation > channel->contact.incarnation) {
    session_ended(sender.id);
    *channel = {.contact = sender, .boot = header.boot, .round_trip = channel->round_trip};
    start_session(*channel, first_session_);
  } else if (sender.incarnation < channel->contact.incarnation || header.boot != channel->boot) {
    reject(sender.address, wire::Rejection::kOldIncarnation);
    if (may_be_corrected(frame)) {
      transmit(
          sender,
          {.incarnation = sender.incarnation, .loose = encode_message(wire::Outranked{channel->contact})},
          wire::Purpose::kLiveness);
    }
    return nullptr;
  }
  if (!channel->replays.admit(header.counter)) {
    reject(sender.address, wire::Rejection::kReplayed);
    return nullptr;
  }
  channel->last_heard = env_.now();
  if (header.counter == channel->replays.newest && channel->contact.address != sender.address) {
    channel->contact.address = sender.address;
    moved(channel->contact);
  }
  return channel;
}

void Link::make_room() {
  if (channels_.size() < kMaxChannels) return;
  const Channel stalest = std::ranges::min(channels_.values(), {}, &Channel::last_heard);
  first_session_ = std::max(first_session_, stalest.session + 1);
  session_ended(stalest.contact.id);
  transfers_.erase(stalest.contact.id);
  channels_.erase(stalest.contact.id);
}

void Link::receive_in_session(Channel& channel, const wire::Frame& frame) {
  const NodeId peer = channel.contact.id;
  if (frame.session < channel.session) {
    touch(peer);
    return;
  }
  if (frame.session > channel.session) {
    start_session(channel, frame.session);
    session_ended(peer);
  }
  if (frame.ack != 0) acknowledge(channel, frame.ack);
  if (frame.sequence == 0) return;

  Transfer& arriving = transfer(channel);
  const auto messages = arriving.inbox.accept(frame.sequence, frame.segment);
  if (!messages) {
    reject(channel.contact.address, wire::Rejection::kMalformed);
    reset(peer);
    broken(peer);
    return;
  }
  arriving.ack_owed = arriving.ack_owed.value_or(wire::Purpose::kLiveness);
  // The sender of a long message is waiting for room in its window.
  if (frame.sequence % (Outbox::kWindow / 2) == 0) touch(peer);
  arriving.ack_timer.within(env_.profile().ack_delay);
  in_session(channel.contact);
  for (std::string_view bytes : *messages) {
    const auto message = take(channel.contact.address, bytes);
    // The transfer ends with its session.
    if (!message || channel.session != frame.session) continue;
    arriving.ack_owed = std::max(arriving.ack_owed, std::optional(purpose_of(*message)));
    delivered(channel.contact, *message);
  }
}

void Link::acknowledge(Channel& channel, std::uint32_t sequence) {
  Transfer* leaving = find_transfer(channel.contact.id);
  const auto last = leaving == nullptr ? std::nullopt : leaving->outbox.acknowledge(sequence);
  if (!last) return;
  if (last->sent_at) note_round_trip(channel.contact.id, env_.now() - *last->sent_at);
  leaving->resends = 0;
  leaving->progress_at = env_.now();
  leaving->resend_timer.at(
      leaving->outbox.unacknowledged().empty() ? kNever : env_.now() + resend_wait(channel, *leaving));
  errand(channel.contact.id);
}

Duration Link::resend_wait(const Channel& channel, const Transfer& transfer) const {
  const Profile& profile = env_.profile();
  const Duration usual = channel.round_trip == 0s
                             ? profile.first_resend
                             : duration_cast<Duration>(channel.round_trip * 1.5) + (3 * profile.ack_delay);
  return std::min(scaled(usual, 1 + (0.5 * transfer.resends)), std::max(usual, profile.give_up / 8));
}

void Link::resend(NodeId peer) {
  const Channel& channel = *channels_.find(peer);
  Transfer& leaving = transfers_.at(peer);
  // Counting resends as well keeps a pause of our own from looking like the peer's silence.
  constexpr int kLeastResends = 6;
  if (leaving.resends >= kLeastResends && env_.now() - leaving.progress_at > env_.profile().give_up) {
    reset(peer);
    broken(peer);
    return;
  }
  // A silent peer gets one segment, not the whole window.
  const bool silent = leaving.resends > 0 && channel.last_heard <= leaving.progress_at;
  for (Outbox::Segment& segment : leaving.outbox.unacknowledged()) {
    segment.sent_at.reset();
    emit(channel, &leaving, &segment, {});
    if (silent) break;
  }
  ++leaving.resends;
  leaving.resend_timer.after(resend_wait(channel, leaving));
  if (leaving.resends >= kResendsBeforeSuspicion) stalled(peer);
}

void Link::flush() {
  // Signals raised on the way may queue more.
  while (!errands_.empty()) {
    for (Errand& due : std::exchange(errands_, {})) flush(due);
  }
}

void Link::flush(Errand& errand) {
  Channel* channel = channels_.find(errand.peer);
  if (channel == nullptr) return;
  Transfer* transfer = find_transfer(errand.peer);
  if (transfer != nullptr && (transfer->outbox.waiting_bytes() > limits::kQueuedBytesPerPeer ||
                              transfer->outbox.last_sequence() > kLastSequence)) {
    reset(errand.peer);
    broken(errand.peer);
    transfer = find_transfer(errand.peer);
  }
  while (transfer != nullptr) {
    const Outbox::Segment* segment = transfer->outbox.cut(kRoom - errand.loose.size(), env_.now());
    if (segment == nullptr) break;
    emit(*channel, transfer, segment, std::exchange(errand, {.peer = errand.peer}));
    if (transfer->resend_timer.due() != kNever) continue;
    transfer->progress_at = env_.now();
    transfer->resend_timer.after(resend_wait(*channel, *transfer));
  }
  if (errand.must_send) emit(*channel, transfer, nullptr, errand);
  if (transfer == nullptr || transfer->ack_owed || !transfer->outbox.empty() || !transfer->inbox.empty())
    return;
  channel->last_sequence = transfer->outbox.last_sequence();
  channel->received = transfer->inbox.received();
  transfers_.erase(errand.peer);
}

void Link::emit(const Channel& channel, Transfer* transfer, const Outbox::Segment* segment,
                const Errand& errand) {
  wire::Purpose purpose = errand.purpose;
  wire::Frame frame{
      .incarnation = channel.contact.incarnation, .session = channel.session, .loose = errand.loose};
  if (segment != nullptr) {
    frame.sequence = segment->sequence;
    frame.segment = segment->bytes;
    purpose = std::max(purpose, segment->purpose);
  }
  if (transfer != nullptr && transfer->ack_owed) {
    frame.ack = transfer->inbox.received();
    if (segment == nullptr && frame.loose.empty()) {
      purpose = *transfer->ack_owed;
      ++traffic_.of(purpose).acks;
    }
    transfer->ack_owed.reset();
    transfer->ack_timer.cancel();
  }
  if (channel.contact.id == timed_) last_sent_ = env_.now();
  transmit(channel.contact, frame, purpose);
}

void Link::transmit(const wire::Contact& to, const wire::Frame& frame, wire::Purpose purpose,
                    std::uint16_t key) {
  ++header_.counter;
  header_.to_anyone = to.id == NodeId{};
  if (const auto theirs = other_keys_.find(to.id); key == 0 && theirs != other_keys_.end())
    key = theirs->second;
  header_.key = key;
  header_.is_courtesy = key != 0 && key != sealer_.first_key();
  std::string datagram = wire::Sealer::blank(kFrameOverhead + frame.segment.size() + frame.loose.size());
  wire::append_encoded(datagram, frame);
  sealer_.seal(datagram, header_, to.id);
  traffic_.of(purpose) += {.datagrams = 1, .bytes = datagram.size() + to.address.header_bytes()};
  env_.send(to.address, std::move(datagram));
}

std::optional<wire::Message> Link::take(const Address& from, std::string_view& bytes) {
  auto message = wire::take_message(bytes);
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
