#include "protocols/surveyor.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace hearsay {
namespace {

constexpr std::size_t kMostPaths = 64;
constexpr std::size_t kMissesKept = 15;
// In a large fleet, a random walk seldom meets a small site, and only its own members can hold a node to it.
constexpr std::uint64_t kNearEvery = 4;
constexpr Duration kFresh = 10s;
constexpr Duration kClockTurn = 9h;
constexpr std::uint64_t kSamplesRestored = 50;
constexpr std::uint64_t kSamplesBetweenSaves = 64;

// A prediction is right within either of the first two, and wrong past both of the next.
constexpr double kRightShare = 0.02;
constexpr double kRightMs = 1;
constexpr double kWrongShare = 0.1;
constexpr double kWrongMs = 3;
constexpr double kSlowing = 1.12;
// Where predictions are never right, the wait still grows, with the square of the probes past so many.
constexpr double kEagerProbes = 100;
constexpr int kSurprisesToStartAgain = 6;
// The wait grows this much with about 15 right predictions, and no bad one between them.
constexpr int kSettledWaits = 5;

// An old coordinate takes short steps. This one must be able to move, since its machine may have.
std::unique_ptr<Locator> locator_from(const wire::Location& start, NodeId self) {
  return Locator::resume(Locator::Method::kRefit, bits(self), start.coordinate(),
                         std::min<std::uint64_t>(start.samples, kSamplesRestored));
}

}  // namespace

double Surveyor::Path::least() const {
  double least = recent.front();
  for (const double earlier : recent) least = earlier > 0 ? std::min(least, earlier) : least;
  return least;
}

Surveyor::Surveyor(Overlay& overlay, const std::optional<wire::Location>& saved)
    : overlay_(overlay),
      env_(overlay.env),
      locator_(locator_from(saved.value_or(wire::Location{wire::Spot::of(Coordinate()), 1000}), env_.self())),
      wait_(env_.profile().probe_first),
      walk_timer_(env_, [this] { walk(); }) {
  if (!overlay.ring.discovers() || overlay.peers.self().contact.address.is_inbox()) return;
  overlay.ring.checking.listen([this](const wire::Contact& peer) { probe(peer, false); });
  const auto start_walking = [this] {
    if (walk_timer_.due() == kNever) walk_timer_.after(env_.random().jitter(wait_));
  };
  overlay.ring.changed.listen(start_walking);
  start_walking();
}

wire::Located Surveyor::located() const {
  std::vector<float> misses = misses_;
  std::ranges::sort(misses);
  return {
      .peer = overlay_.peers.self(),
      .location = location(),
      .usual_miss = scaled(1ms, misses.empty() ? 0 : misses[misses.size() * 4 / 5]),
      .is_settling = wait_ < std::min(kSettledWaits * env_.profile().probe_first, env_.profile().probe_rest)};
}

void Surveyor::probe(const wire::Contact& peer, bool wants_stranger) {
  overlay_.link.post(peer, wire::Probe{.sent = env_.uptime() % kClockTurn, .wants_stranger = wants_stranger});
}

const wire::Contact& Surveyor::near_peer() {
  double nearest = HUGE_VAL;
  for (const auto& [id, path] : paths_) nearest = std::min(nearest, path.least());
  std::vector<const Path*> near;
  for (const auto& [id, path] : paths_) {
    if (path.least() <= (2 * nearest) + kRightMs) near.push_back(&path);
  }
  return near[env_.random().below(near.size())]->contact;
}

void Surveyor::walk() {
  const RoutingTable& table = overlay_.ring.table();
  const NodeId known = table.mixing_peer(env_.random());
  if (known == NodeId{}) return;
  if (probes_ % kNearEvery == kNearEvery - 1 && !table.spans_ring() && !paths_.empty()) {
    probe(near_peer(), false);
  } else {
    probe(std::exchange(stranger_, std::nullopt).value_or(overlay_.link.contact(known)), !table.spans_ring());
  }
  ++probes_;
  wait_ = std::min(std::max(wait_, shortest_wait()), env_.profile().probe_rest);
  walk_timer_.after(env_.random().jitter(wait_));
}

void Surveyor::on(const wire::Contact& from, const wire::Probe& probe) {
  wire::Echo echo{.sent = probe.sent, .location = location()};
  if (probe.wants_stranger) {
    const NodeId other = overlay_.ring.table().mixing_peer(env_.random());
    if (other != NodeId{} && other != from.id) echo.stranger = overlay_.link.contact(other);
  }
  overlay_.link.post(from, echo);
}

void Surveyor::on(const wire::Contact& from, const wire::Echo& echo) {
  const Duration elapsed = (env_.uptime() - echo.sent) % kClockTurn;
  if (elapsed < 0s || elapsed > env_.profile().give_up) return;
  if (echo.stranger && echo.stranger->id != env_.self()) stranger_ = echo.stranger;
  const double round_trip = 1000 * seconds(std::max<Duration>(elapsed, 1us));
  overlay_.link.note_round_trip(from.id, elapsed);
  const Coordinate theirs = echo.location.coordinate();
  const double filtered = record(from, round_trip);
  pace(predict_round_trip(locator_->coordinate(), theirs), round_trip, filtered);
  if (!locator_->observe(bits(from.id), theirs, filtered)) return;
  const std::uint64_t samples = locator_->samples();
  if (std::has_single_bit(samples) || samples % kSamplesBetweenSaves == 0) worth_saving();
}

double Surveyor::record(const wire::Contact& peer, double round_trip) {
  if (paths_.size() == kMostPaths && !paths_.contains(peer.id))
    paths_.erase(
        std::ranges::min_element(paths_, {}, [](const auto& entry) { return entry.second.measured_at; }));
  Path& path = paths_[peer.id];
  path = {peer, {round_trip, path.recent[0], path.recent[1]}, env_.now()};
  return path.least();
}

Duration Surveyor::shortest_wait() const {
  const Profile& profile = env_.profile();
  const double growth = std::pow(static_cast<double>(probes_) / kEagerProbes, 2);
  return scaled(profile.probe_first,
                std::clamp(growth, 1.0, seconds(profile.probe_rest) / seconds(profile.probe_first)));
}

void Surveyor::pace(double predicted, double latest, double filtered) {
  const auto misses = [predicted](double round_trip, double share, double least) {
    return std::abs(predicted - round_trip) > std::max(least, share * round_trip);
  };
  if (misses_.size() == kMissesKept) misses_.erase(misses_.begin());
  misses_.push_back(static_cast<float>(std::abs(predicted - filtered)));
  if (!misses(filtered, kRightShare, kRightMs))
    wait_ = std::min(scaled(wait_, kSlowing), env_.profile().probe_rest);
  if (misses(filtered, kWrongShare, kWrongMs)) wait_ = std::max(scaled(wait_, 1 / kSlowing), shortest_wait());

  const bool is_surprise = misses(latest, std::max(kWrongShare, 5 * locator_->coordinate().error), kWrongMs);
  surprises_ = is_surprise ? surprises_ + 1 : 0;
  // One slow round trip is noise, but a quick one never is. Several surprises in a row mean a move.
  const bool has_moved = surprises_ >= kSurprisesToStartAgain;
  if (has_moved) {
    probes_ = 0;
    surprises_ = 0;
    if (locator_->samples() > 4 * kSamplesRestored) locator_ = locator_from(location(), env_.self());
  }
  if (has_moved || (is_surprise && predicted > 2 * latest)) {
    wait_ = shortest_wait();
    walk_timer_.within(wait_);
  }
}

wire::LocationsQuery::Answer Surveyor::answer(const wire::LocationsQuery& query) const {
  const Peer& self = overlay_.peers.self();
  if (!query.names.empty() && std::ranges::count(query.names, self.name) == 0) return {};
  return {{located()}};
}

wire::CentroidsQuery::Answer Surveyor::answer(const wire::CentroidsQuery& /*query*/) const {
  return {{{location().spot, 1, env_.self()}}};
}

wire::PathsQuery::Answer Surveyor::answer(const wire::PathsQuery& query) {
  wire::PathsQuery::Answer answer;
  if (std::ranges::count(query.nodes, env_.self(), &wire::Contact::id) == 0) return answer;
  for (const wire::Contact& other : query.nodes) {
    if (other.id <= env_.self()) continue;
    if (const auto path = paths_.find(other.id);
        path != paths_.end() && env_.now() - path->second.measured_at < kFresh) {
      answer.round_trips[{env_.self(), other.id}] = path->second.least();
    } else {
      // A node may not know the address at which others reach it.
      probe(overlay_.peers.is_alive(other.id) ? overlay_.link.contact(other.id) : other, false);
    }
  }
  return answer;
}

}  // namespace hearsay
