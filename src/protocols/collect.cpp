#include "protocols/collect.hpp"

#include <algorithm>

namespace hearsay {
namespace {

// Each hop waits a little less than the one before, so a part that gives up on a branch still arrives in
// time.
constexpr double kFirstBudget = 0.75;
constexpr double kBudgetPerHop = 0.93;

}  // namespace

Collect::Round::Round(Collect& collect, wire::Ask question)
    : ask(std::move(question)),
      began(collect.env_.now()),
      ends(began + ask.limit),
      own_part(collect.env_, [&collect, this] { collect.work_on(*this); }),
      budget(collect.env_,
             [&collect, this] {
               overdue = true;
               collect.pass_on(*this);
             }),
      expiry(collect.env_, [&collect, this] {
        collect.finish(*this);
        collect.forget_old_rounds();
        collect.answered_.push_back({ask.round, ask.limit, ends});
        collect.rounds_.erase(ask.round);
      }) {}

Collect::Collect(Overlay& overlay, Answerer answer_locally)
    : overlay_(overlay), env_(overlay.env), answer_locally_(std::move(answer_locally)) {
  overlay.peers.down.listen([this](const Peer& peer, Peers::Loss /*loss*/) {
    for (auto& [id, round] : rounds_) add(round, peer.contact.id, {.lost = true});
  });
}

void Collect::start(wire::Query query, wire::Purpose purpose,
                    std::function<void(Collected<wire::Answer>)> done) {
  const Duration limit = env_.profile().collect_limit;
  Hash id{env_.random()()};
  while (rounds_.contains(id)) id = Hash{env_.random()()};
  const wire::Ask ask{.round = id,
                      .limit = limit,
                      .budget = scaled(limit, kFirstBudget),
                      .query = std::move(query),
                      .purpose = purpose};
  Round& round = rounds_.try_emplace(ask.round, *this, ask).first->second;
  round.done = std::move(done);
  spread(round);
}

// Each is kept for its limit twice over, and a jump of the clock can cut only one of the two short.
void Collect::forget_old_rounds() {
  std::erase_if(answered_,
                [this](const Answered& old) { return old.is_extended && old.until <= env_.now(); });
  for (Answered& old : answered_) {
    if (old.until <= env_.now()) old = {old.round, old.limit, env_.now() + old.limit, true};
  }
}

void Collect::on(const wire::Contact& from, const wire::Ask& ask) {
  if (rounds_.contains(ask.round) || std::ranges::count(answered_, ask.round, &Answered::round) > 0) {
    overlay_.peers.send(from.id, wire::Reply{.round = ask.round, .purpose = ask.purpose});
    return;
  }
  Round& round = rounds_.try_emplace(ask.round, *this, ask).first->second;
  round.upstream = from.id;
  round.budget.after(ask.budget);
  spread(round);
}

void Collect::spread(Round& round) {
  wire::Ask onward = round.ask;
  onward.budget = scaled(onward.budget, kBudgetPerHop);
  for (const NodeId edge : overlay_.tree.edges()) {
    if (edge == round.upstream) continue;
    if (overlay_.tree.is_open(edge)) {
      overlay_.peers.send(edge, onward);
      round.awaited.insert(edge);
    } else {
      round.unsent.lost = true;
    }
  }
  const bool may_have_forgotten = round.upstream != NodeId{} && overlay_.link.incarnation() > 1;
  round.awaited.insert(env_.self());
  round.own_part.at(may_have_forgotten ? env_.started() + round.ask.limit : env_.now());
  round.expiry.at(round.ends);
}

void Collect::work_on(Round& round) {
  if (!round.answering) round.answering = answer_locally_(round.ask.query);
  if (auto answer = round.answering()) {
    add(round, env_.self(), {.nodes = 1, .answer = std::move(answer)});
  } else {
    // In a later call, so that heartbeats get their turn.
    round.own_part.after(1us);
  }
}

void Collect::on(const wire::Contact& from, const wire::Reply& reply) {
  const auto found = rounds_.find(reply.round);
  if (found == rounds_.end()) return;
  Round& round = found->second;
  // After a pause, datagrams are read before timers run.
  if (env_.now() >= round.ends) return;
  const bool fits = !reply.answer || reply.answer->index() == round.ask.query.index();
  add(round, from.id, fits ? reply : wire::Reply{.lost = true});
}

void Collect::add(Round& round, NodeId from, const wire::Reply& part) {
  if (!round.awaited.contains(from)) return;
  if (!part.more) round.awaited.erase(from);
  wire::Reply& unsent = round.unsent;
  unsent.nodes += part.nodes;
  unsent.lost = unsent.lost || part.lost;
  if (part.answer && unsent.answer) {
    wire::merge(*unsent.answer, *part.answer);
  } else if (part.answer) {
    unsent.answer = part.answer;
  }
  if (round.awaited.empty() && round.upstream == NodeId{}) {
    // Through a timer, so that the asker's code never runs in the middle of another protocol's.
    round.budget.after(0s);
  } else if (round.awaited.empty() || round.overdue) {
    pass_on(round);
  }
}

void Collect::pass_on(Round& round) {
  if (round.upstream == NodeId{}) {
    finish(round);
    return;
  }
  wire::Reply reply = std::exchange(round.unsent, {});
  reply.round = round.ask.round;
  reply.more = !round.awaited.empty();
  reply.purpose = round.ask.purpose;
  round.budget.cancel();
  if (!reply.more) round.expiry.after(0s);
  overlay_.peers.send(round.upstream, reply);
}

void Collect::finish(Round& round) {
  const auto done = std::exchange(round.done, nullptr);
  if (!done) return;
  wire::Reply result = std::exchange(round.unsent, {});
  done({.answer = std::move(result.answer).value_or(empty_answer(round.ask.query)),
        .nodes = result.nodes,
        .complete = round.awaited.empty() && !result.lost,
        .age = env_.now() - round.began});
}

}  // namespace hearsay
