#include "node/members.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace hearsay {
namespace {

using enum wire::Member::Status;

wire::Member member_of(const Peer& peer, wire::Member::Status status) {
  return {.name = peer.name, .address = peer.contact.address, .labels = peer.labels, .status = status};
}

}  // namespace

Members::Members(Fleet& fleet, Insistent& insistent, Duration retire_after)
    : fleet_(fleet),
      insistent_(insistent),
      retire_after_(retire_after),
      expiry_timer_(fleet.env, [this] { retire_expired(); }) {
  if (retire_after > 0s) expiry_timer_.after(retire_after);
}

wire::CountQuery::Answer Members::answer(const wire::CountQuery& query) const {
  const bool holds = query.key.empty() ? !fleet_.census.has_departed(fleet_.env.self())
                                       : fleet_.registry.stamp_of(query.key).major >= query.version;
  return {.holders = holds ? 1U : 0U};
}

wire::MembersQuery::Answer Members::answer(const wire::MembersQuery& /*query*/) const {
  const Peers& peers = fleet_.overlay.peers;
  wire::MembersQuery::Answer answer;
  answer.members[fleet_.env.self()] = member_of(peers.self(), kAlive);
  for (const auto& [id, failed] : peers.failed()) {
    if (failed.announced && !failed.peer.name.empty()) answer.members[id] = member_of(failed.peer, kFailed);
  }
  return answer;
}

void Members::list(std::function<void(MemberList)> done) {
  const auto finish = [this, done = std::move(done)](const Collected<wire::MembersQuery::Answer>& result) {
    std::map<NodeId, wire::Member> members = result.answer.members;
    for (const auto& [id, departure] : fleet_.census.departures()) {
      if (!departure.returned) members[id] = departure.member;
    }
    std::set<std::string> alive;
    for (const auto& [id, member] : members) {
      if (member.status == kAlive) alive.insert(member.name);
    }
    // A machine that lost its state folder comes back under a new id, and is one member all the same.
    std::erase_if(members, [&](const auto& entry) {
      return entry.second.status != kAlive && alive.contains(entry.second.name);
    });
    MemberList list{.members = {members.begin(), members.end()},
                    .coverage = fleet_.census.coverage_of(result, result.nodes)};
    std::ranges::sort(list.members, {},
                      [](const auto& entry) { return std::tie(entry.second.name, entry.first); });
    done(std::move(list));
  };
  insistent_.ask([] { return wire::MembersQuery{}; }, [](const auto& /*result*/) { return true; }, finish);
}

void Members::lifetimes(std::function<void(wire::LifetimesQuery::Answer, Coverage)> done) {
  insistent_.ask([] { return wire::LifetimesQuery{}; }, [](const auto& /*result*/) { return true; },
                 [this, done = std::move(done)](const auto& result) {
                   done(result.answer, fleet_.census.coverage_of(result, result.answer.reporting));
                 });
}

void Members::retire(const std::string& node, Done<wire::Member> done) {
  list([this, node, done = std::move(done)](const MemberList& fleet) {
    std::optional<std::pair<NodeId, wire::Member>> match;
    for (const auto& entry : fleet.members) {
      const bool named = entry.second.name == node || to_string(entry.first) == node;
      if (named && (!match || entry.second.status > match->second.status)) match = entry;
    }
    if (!match) {
      done(NotFound(
          fmt::format("there is no member {}; 'hearsay members' shows those there are", quote(node))));
    } else if (match->second.status == kAlive) {
      done(Failure(fmt::format("{} is alive; run 'hearsay leave' on it instead", quote(node))));
    } else {
      fleet_.census.record_departure(match->first, match->second);
      match->second.status = kLeft;
      await_acknowledgements(fleet_.env.now() + fleet_.env.profile().collect_limit,
                             [=] { done(match->second); });
    }
  });
}

void Members::leave(const std::function<void()>& done) {
  if (!fleet_.overlay.seeds.joined())
    throw Failure("this agent has not joined the fleet, so it cannot tell it of leaving");
  fleet_.census.record_departure(fleet_.env.self(), member_of(fleet_.overlay.peers.self(), kLeft));
  await_acknowledgements(fleet_.env.now() + fleet_.env.profile().collect_limit, done);
}

void Members::await_acknowledgements(Time deadline, const std::function<void()>& done) {
  if (fleet_.overlay.link.all_acknowledged() || fleet_.env.now() >= deadline) {
    done();
  } else {
    insistent_.after(fleet_.env.profile().ack_delay, [=, this] { await_acknowledgements(deadline, done); });
  }
}

void Members::retire_expired() {
  expiry_timer_.after(fleet_.env.random().jitter(std::max(retire_after_ / 10, fleet_.env.profile().settle)));
  std::set<NodeId> expired;
  for (const auto& [id, failed] : fleet_.overlay.peers.failed()) {
    if (fleet_.env.now() - failed.since >= retire_after_) expired.insert(id);
  }
  // A minority that retired the rest of the fleet would take itself for all of it.
  if (expired.empty() || !fleet_.census.coverage().is_majority()) return;
  list([this, expired](const MemberList& fleet) {
    if (!fleet.coverage.is_majority()) return;
    for (const auto& [id, member] : fleet.members) {
      if (member.status == kFailed && expired.contains(id)) fleet_.census.record_departure(id, member);
    }
    // The rest are alive where others can reach them, or were replaced under the same name.
    for (const NodeId id : expired) fleet_.overlay.peers.forget_failed(id);
  });
}

}  // namespace hearsay
