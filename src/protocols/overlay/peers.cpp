#include "protocols/overlay/peers.hpp"

#include <algorithm>

namespace hearsay {
namespace {

constexpr std::size_t kMaxFailed = 64;
constexpr std::size_t kMaxInvited = 256;
constexpr int kInvitations = 4;

Event member_event(const Peer& peer, const char* state) {
  return {.kind = Event::Kind::kMember,
          .subject = peer.name.empty() ? to_string(peer.contact.id) : peer.name,
          .state = state,
          .detail = to_string(peer.contact.address)};
}

}  // namespace

Peers::Peers(Env& env, Link& link, Peer self, bool declines_children, const std::vector<Peer>& remembered)
    : env_(env),
      link_(link),
      self_(std::move(self)),
      listens_on_wildcard_(self_.contact.address.is_unspecified()),
      declines_children_(declines_children),
      invite_timer_(env, [this] { invite_again(); }),
      retry_timer_(env, [this] { retry_failed(); }) {
  for (const Peer& peer : remembered) remember(peer, false);
  link.in_session.listen([this](const wire::Contact& contact) {
    if (revive(contact)) introduce(contact, false);
  });
  link.session_ended.listen([this](NodeId peer) { lose(peer, Loss::kRestarted); });
  link.broken.listen([this](NodeId peer) { lose(peer, Loss::kUnreachable); });
  link.moved.listen([this](const wire::Contact& contact) {
    if (!is_alive(contact.id)) return;
    introduce(contact, false);
    changed();
  });
}

void Peers::assume(std::span<const Acquaintance> acquaintances) {
  std::vector<wire::Contact> contacts;
  contacts.reserve(acquaintances.size());
  alive_.reserve(acquaintances.size());
  for (const auto& [contact, card] : acquaintances) {
    contacts.push_back(contact);
    alive_.insert(contact.id, card);
  }
  link_.assume(contacts);
}

const Card& Peers::card(NodeId peer) const {
  static const Card blank;
  const auto* found = alive_.find(peer);
  return found != nullptr && *found ? **found : blank;
}

Duration Peers::age(NodeId node, Time at) const {
  return std::max(Duration(), at - (node == env_.self() ? env_.started() : card(node).born.value_or(at)));
}

Peer Peers::describe(NodeId peer) const { return {link_.contact(peer), card(peer).name, card(peer).labels}; }

NodeId Peers::random_alive() {
  return alive().empty() ? NodeId{} : alive()[env_.random().below(alive_.size())];
}

std::vector<Peer> Peers::worth_remembering() const {
  std::vector<Peer> peers;
  peers.reserve(failed_.size() + alive_.size());
  for (const auto& [id, entry] : failed_) peers.push_back(entry.peer);
  for (const NodeId id : alive()) peers.push_back(describe(id));
  return peers;
}

void Peers::send(NodeId peer, const wire::Message& message) {
  if (is_alive(peer)) link_.send(peer, message);
}

void Peers::meet(const wire::Contact& contact) {
  if (contact.id == env_.self() || contact.id == NodeId{} || is_alive(contact.id) ||
      invited_.size() >= kMaxInvited || !invited_.try_emplace(contact.id, contact).second) {
    return;
  }
  link_.post(contact, wire::Ping{});
  invite_timer_.within(env_.profile().first_resend);
}

void Peers::invite_again() {
  std::erase_if(invited_, [](const auto& entry) { return entry.second.tries == kInvitations; });
  for (auto& [id, invitation] : invited_) {
    // The first pass may come right after an invitation was sent.
    if (invitation.tries++ > 0) link_.post(invitation.contact, wire::Ping{});
  }
  if (!invited_.empty()) invite_timer_.after(env_.profile().first_resend);
}

void Peers::on(const wire::Contact& from, const wire::Ping& ping) {
  link_.post(from, wire::Pong{ping.on_behalf_of});
}

void Peers::on(const wire::Contact& from, const wire::Pong& pong) {
  if (pong.on_behalf_of != NodeId{}) {
    if (is_alive(pong.on_behalf_of)) link_.post(pong.on_behalf_of, wire::Vouch{from.id});
    return;
  }
  const bool invited = invited_.contains(from.id);
  if (!revive(from)) return;
  introduce(from, false);
  if (!invited) reunited(from.id);
}

bool Peers::revive(const wire::Contact& contact) {
  if (is_alive(contact.id)) return false;
  Peer peer;
  auto known = failed_.extract(contact.id);
  if (known) peer = std::move(known.mapped().peer);
  const bool is_news = std::exchange(peer.contact, contact) != contact || known.mapped().announced;
  if (is_news && !peer.name.empty()) env_.notify(member_event(peer, "alive"));
  alive_.insert(contact.id,
                known ? std::make_shared<Card>(std::move(peer.name), std::move(peer.labels)) : nullptr);
  invited_.erase(contact.id);
  up(contact.id);
  changed();
  return true;
}

void Peers::introduce(const wire::Contact& to, bool is_reply) {
  send(to.id, wire::Introduction{.name = self_.name,
                                 .labels = self_.labels,
                                 .seen_at = to.address,
                                 .wants_reply = !is_reply && card(to.id).name.empty(),
                                 .uptime_ms = static_cast<std::uint64_t>(env_.uptime() / 1ms),
                                 .declines_children = declines_children_});
}

void Peers::on(const wire::Contact& from, const wire::Introduction& introduction) {
  if (!is_alive(from.id)) return;
  const bool stranger = card(from.id).name.empty();
  Card said{.name = introduction.name,
            .labels = introduction.labels,
            .declines_children = introduction.declines_children};
  if (std::cmp_less_equal(introduction.uptime_ms, limits::kUptime / 1ms)) {
    said.born = env_.now() - std::chrono::milliseconds(introduction.uptime_ms);
  } else {
    env_.notify({.kind = Event::Kind::kProblem,
                 .subject = said.name,
                 .state = "wrong_clock",
                 .detail = "it claims to have run for decades, so its age is ignored; restart it"});
  }
  *alive_.find(from.id) = std::make_shared<Card>(std::move(said));
  if (stranger) env_.notify(member_event(describe(from.id), "alive"));
  introduced(from.id);
  changed();
  // If we have only just come to know it, our own introduction is already in the datagram that we owe it.
  if (introduction.wants_reply && !stranger) introduce(from, true);

  if (listens_on_wildcard_ && introduction.seen_at != self_.contact.address) {
    const bool had_address = !self_.contact.address.is_unspecified();
    self_.contact.address = introduction.seen_at;
    // Peers still hold our old address, and learn the new one from any datagram.
    if (had_address && env_.now() - readdressed_at_ > env_.profile().stabilise) {
      readdressed_at_ = env_.now();
      for (const NodeId id : alive()) link_.touch(id);
    }
  }
}

void Peers::lose(NodeId peer, Loss loss) {
  if (!is_alive(peer)) return;
  const Peer lost = describe(peer);
  leaving(lost, loss);
  alive_.erase(peer);
  if (loss != Loss::kRestarted) link_.reset(peer);
  if (loss != Loss::kForgotten) remember(lost, loss != Loss::kRestarted);
  down(lost, loss);
  changed();
}

void Peers::remember(Peer peer, bool announced) {
  if (failed_.size() >= kMaxFailed) {
    // Not the oldest: after a long partition, those are the only way back.
    failed_.erase(std::next(failed_.begin(), static_cast<std::ptrdiff_t>(env_.random().below(kMaxFailed))));
  }
  if (announced) env_.notify(member_event(peer, "failed"));
  const Time retry_at = env_.now() + (announced ? env_.profile().probe_gap : 0s);
  const NodeId id = peer.contact.id;
  failed_[id] = {.peer = std::move(peer), .since = env_.now(), .retry_at = retry_at, .announced = announced};
  retry_timer_.no_later_than(retry_at);
}

void Peers::forget_failed(NodeId peer) {
  if (failed_.erase(peer) > 0) changed();
}

void Peers::retry_failed() {
  const Profile& profile = env_.profile();
  const Duration longest = profile.failed_retry * static_cast<int>(failed_.size());
  for (auto& [id, entry] : failed_) {
    if (entry.retry_at <= env_.now()) {
      const Duration age = env_.now() - entry.since;
      if (!entry.announced && age > kInvitations * profile.probe_gap) {
        entry.announced = true;
        env_.notify(member_event(entry.peer, "failed"));
      }
      link_.knock(entry.peer.contact);
      entry.retry_at = env_.now() + env_.random().jitter(std::min(std::max(age, profile.probe_gap), longest));
    }
    retry_timer_.no_later_than(entry.retry_at);
  }
}

}  // namespace hearsay
