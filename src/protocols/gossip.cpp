#include "protocols/gossip.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "core/limits.hpp"
#include "hearsay/error.hpp"

namespace hearsay {
namespace {

constexpr std::uint64_t kEpochsUnkept = 2;
constexpr int kFirstFanOut = 4;

}  // namespace

Gossip::Topic::Topic(Gossip& gossip, wire::Query question, GossipMode how)
    : query(std::move(question)),
      mode(how),
      began(gossip.env_.now()),
      joined(began),
      holding{.summary = {wire::empty_answer(query)}},
      timer(gossip.env_, [&gossip, this] { gossip.tick(wire::encode_query(query)); }) {
  timer.after(gossip.env_.random().between(0s, gossip.env_.profile().gossip_round));
}

Gossip::Gossip(Overlay& overlay, const Census& census, Answerer answer_locally)
    : overlay_(overlay), env_(overlay.env), census_(census), answer_locally_(std::move(answer_locally)) {}

Gossip::Topic* Gossip::find_or_start(const wire::Query& query, GossipMode mode) {
  const std::string key = wire::encode_query(query);
  if (topics_.size() >= limits::kGossipTopics && !topics_.contains(key)) return nullptr;
  return &topics_.try_emplace(key, *this, query, mode).first->second;
}

const Gossip::Topic& Gossip::keep(const wire::Query& query, GossipMode mode, Time until) {
  Topic* topic = find_or_start(query, mode);
  if (topic == nullptr)
    throw InputError(fmt::format("a fleet gossips at most {} topics", limits::kGossipTopics));
  topic->kept_until = std::max(topic->kept_until, until);
  topic->last_epoch = std::max(topic->last_epoch, topic->epoch + kEpochsUnkept);
  return *topic;
}

Duration Gossip::epoch_length(const Topic& topic) const {
  // A small fleet needs the constant, and a large one the rest. A quantile wants twice the digits of a site's
  // size.
  const auto rounds = 5 + std::bit_width(census_.coverage().nodes);
  return env_.profile().gossip_round * rounds *
         (std::holds_alternative<wire::CentroidsQuery>(topic.query) ? 1 : 2);
}

Coverage Gossip::coverage_of(const Result& result, std::uint64_t reporting) const {
  return {result.nodes, std::min(reporting, result.nodes),
          std::max(result.nodes, census_.coverage().expected), env_.now() - result.began};
}

void Gossip::tick(const std::string& key) {
  Topic& topic = topics_.at(key);
  topic.timer.after(env_.profile().gossip_round);
  if (env_.now() - topic.began >= epoch_length(topic) / (topic.epoch == 0 ? 2 : 1))
    start_epoch(topic, topic.epoch + 1, 0s);
  if (topic.epoch > topic.last_epoch) {
    topics_.erase(key);
  } else if (const NodeId peer = overlay_.ring.table().mixing_peer(env_.random()); peer != NodeId{}) {
    tell(peer, topic, topic.holding.offer(topic.mode), false);
  }
}

void Gossip::start_epoch(Topic& topic, std::uint64_t epoch, Duration elapsed) {
  const Duration length = epoch_length(topic);
  const std::uint64_t nodes = std::min(topic.nodes_at_start, census_.coverage().nodes);
  if (topic.holding.weight > 0 && nodes > 0 && env_.now() - topic.joined >= length / 2)
    topic.result = {std::move(topic.holding), nodes, topic.began};

  topic.epoch = epoch;
  if (topic.kept_until > env_.now()) topic.last_epoch = std::max(topic.last_epoch, epoch + kEpochsUnkept);
  topic.began = env_.now() - elapsed;
  topic.joined = env_.now();
  topic.nodes_at_start = census_.coverage().nodes;
  // A late part would not spread in time, and a node that has restarted may have given one already.
  const bool contributes = elapsed < length / 3 && topic.began >= env_.started();
  topic.holding = {{contributes ? answer_now(answer_locally_(topic.query)) : wire::empty_answer(topic.query)},
                   contributes ? 1.0 : 0.0};
}

void Gossip::on(const wire::Contact& from, const wire::Rumour& rumour) {
  const bool is_new = !topics_.contains(wire::encode_query(rumour.query));
  if (is_new && rumour.epoch >= rumour.last_epoch) return;
  Topic* topic = find_or_start(rumour.query, rumour.mode);
  if (topic == nullptr) return;
  topic->last_epoch = std::max(topic->last_epoch, rumour.last_epoch);
  if (rumour.epoch > topic->epoch) start_epoch(*topic, rumour.epoch, rumour.elapsed);
  if (is_new && rumour.epoch == 0) {
    topic->began = env_.now() - rumour.elapsed;
    // Nodes that have not heard of a topic cannot pull, so round by round it would be slow to reach the last.
    for (int told = 0; told < kFirstFanOut; ++told)
      tell(overlay_.ring.table().mixing_peer(env_.random()), *topic, std::nullopt, true);
  }

  if (rumour.epoch < topic->epoch) {
    if (!rumour.is_reply) tell(from.id, *topic, std::nullopt, true);
  } else if (rumour.is_reply) {
    if (rumour.part) topic->holding.merge(*rumour.part);
  } else if (auto reply = topic->holding.trade(rumour.mode, rumour.part)) {
    tell(from.id, *topic, std::move(reply), true);
  }
}

void Gossip::tell(NodeId peer, const Topic& topic, std::optional<Holding<wire::AnyAnswer>> part,
                  bool is_reply) {
  overlay_.peers.send(peer, wire::Rumour{.query = topic.query,
                                         .mode = topic.mode,
                                         .epoch = topic.epoch,
                                         .last_epoch = topic.last_epoch,
                                         .elapsed = env_.now() - topic.began,
                                         .part = std::move(part),
                                         .is_reply = is_reply});
}

}  // namespace hearsay
