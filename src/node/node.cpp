#include "node/node.hpp"

#include <fmt/core.h>

#include "core/limits.hpp"

namespace hearsay {
namespace {

// Peers and coordinates change in bursts, and losing the last changes costs only a slower start.
constexpr Duration kSaveAfter = 1s;
// In a fleet that never stops changing, flash memory must not be written every second.
constexpr Duration kBetweenSaves = 10s;

NodeId id_for(const Saved& saved, Context& context) {
  return saved.id != NodeId{} ? saved.id : NodeId{context.random()() | 1U};
}

Overlay::Settings overlay_settings(NodeId id, const NodeConfig& config, const Saved& saved,
                                   std::span<const Acquaintance> acquaintances) {
  check(config);
  return {.self = {.contact = {id, saved.incarnation + 1, config.address},
                   .name = config.name,
                   .labels = config.labels},
          .key = config.key,
          .remembered = saved.peers,
          .acquaintances = acquaintances,
          .declines_children = config.declines_children,
          .must_join = config.must_join,
          .discovers = config.discovers};
}

// Calls `use` with the first of the parts for which that compiles, so no message or query can lack a handler.
template <class Use, class Part, class... Others>
auto with_first(const Use& use, Part& part, Others&... others) {
  if constexpr (std::is_invocable_v<Use, Part&>) {
    return use(part);
  } else {
    return with_first(use, others...);
  }
}

// A part gives either its answer, or the work that will make it.
template <class Given>
Answering as_work(Given given) {
  if constexpr (std::invocable<Given>) {
    return given;
  } else {
    return [given = std::move(given)]() mutable { return std::move(given); };
  }
}

}  // namespace

void check(const NodeConfig& config) {
  check_name(config.name, "a node's name");
  if (config.labels.size() > limits::kNodeLabels) {
    throw InputError(fmt::format("a node has at most {} labels", limits::kNodeLabels));
  }
  for (const auto& [label, value] : config.labels) {
    check_name(label, "a label");
    check_name(value, "a label's value");
  }
}

Node::Node(const NodeConfig& config, const Saved& saved, Context& context,
           std::span<const Acquaintance> acquaintances)
    : env_(id_for(saved, context), config.profile, context),
      fleet_(
          env_, overlay_settings(env_.self(), config, saved, acquaintances), saved.entries, saved.location,
          saved.lives, [this](const wire::Query& query) { return answer(query); }, config.other_monitor),
      insistent_(fleet_),
      members_(fleet_, insistent_, config.retire_after),
      keys_(fleet_, insistent_),
      watches_(fleet_),
      desk_(fleet_, watches_, insistent_),
      store_(env_, fleet_.overlay.peers.self().row_labels(), config.most_series),
      intake_(fleet_, store_, watches_),
      streams_(fleet_, insistent_),
      places_(fleet_, insistent_),
      save_timer_(env_, [this] {
        unsaved_ = true;
        saved_at_ = env_.now();
      }) {
  Overlay& overlay = fleet_.overlay;
  overlay.link.delivered.listen(
      [this](const wire::Contact& from, const wire::Message& message) { deliver(from, message); });
  overlay.peers.changed.listen([this] { save_soon(); });
  fleet_.surveyor.worth_saving.listen([this] { save_soon(); });
  fleet_.actuary.worth_saving.listen([this] { unsaved_ = true; });
  overlay.twins.reincarnated.listen([this] { unsaved_ = true; });
  fleet_.registry.changed.listen([this](const wire::Entry& /*entry*/) { unsaved_ = true; });
  for (const wire::Query& query : config.gossiped) fleet_.gossip.keep(query, config.gossip_mode);
  settle();
}

void Node::save_soon() {
  const bool is_young = env_.uptime() < kBetweenSaves;
  save_timer_.no_later_than(
      std::max(env_.now() + kSaveAfter, is_young ? kLongAgo : saved_at_ + kBetweenSaves));
}

void Node::settle() {
  // Flushing can break a link, and that can make timers due.
  do {
    env_.run_timers();
    fleet_.overlay.link.flush();
  } while (env_.next_timer() <= env_.now());
  env_.schedule_wake();
}

void Node::receive(Context& context, const Address& from, std::string_view datagram) {
  call(context, [&] { fleet_.overlay.link.receive(from, datagram); });
}

void Node::wake(Context& context) {
  call(context, [this] { env_.forget_wake(); });
}

void Node::stop(Context& context) {
  call(context, [this] { fleet_.overlay.detector.say_goodbye(); });
  unsaved_ = true;
}

void Node::prefetch(int step, std::string_view datagram) const {
  const Overlay& overlay = fleet_.overlay;
  if (step == 0) {
    hearsay::prefetch(&env_, sizeof env_);
    overlay.link.prefetch_self();
    hearsay::prefetch(&overlay.ring.table(), sizeof(RoutingTable));
    datagram.empty() ? hearsay::prefetch(&overlay.detector, sizeof(Detector))
                     : hearsay::prefetch(&overlay.router, sizeof(Router));
  } else if (step == 1) {
    overlay.link.prefetch_ids();
    datagram.empty() ? env_.prefetch_timers() : hearsay::prefetch(overlay.ring.table().all);
  } else {
    if (datagram.empty()) env_.prefetch_first_timer();
    overlay.link.prefetch_channel(datagram);
  }
}

void Node::deliver(const wire::Contact& from, const wire::Message& message) {
  Overlay& overlay = fleet_.overlay;
  std::visit(
      [&](const auto& body) {
        with_first([&](auto& part) -> decltype(part.on(from, body)) { part.on(from, body); }, overlay.peers,
                   overlay.detector, overlay.twins, overlay.ring, overlay.router, overlay.fingers,
                   overlay.tree, fleet_.collect, fleet_.registry, fleet_.census, fleet_.gossip,
                   fleet_.surveyor, watches_);
      },
      message);
}

Answering Node::answer(const wire::Query& query) {
  return std::visit(
      [this](const auto& question) {
        return as_work(
            with_first([&](auto& part) -> decltype(part.answer(question)) { return part.answer(question); },
                       members_, watches_, store_, fleet_.surveyor, fleet_.actuary));
      },
      query);
}

Saved Node::saved() const {
  Saved state{.id = env_.self(),
              .incarnation = fleet_.overlay.link.incarnation(),
              .peers = fleet_.overlay.peers.worth_remembering(),
              .location = fleet_.surveyor.location(),
              .lives = fleet_.actuary.record()};
  for (const wire::Entry* entry : fleet_.registry.with_prefix("")) state.entries.push_back(*entry);
  return state;
}

std::optional<Saved> Node::take_unsaved() {
  return std::exchange(unsaved_, false) ? std::optional(saved()) : std::nullopt;
}

}  // namespace hearsay
