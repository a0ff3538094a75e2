#include "protocols/actuary.hpp"

#include <algorithm>
#include <cmath>

#include "hearsay/error.hpp"
#include "wire/codec.hpp"

namespace hearsay {
namespace {

using enum wire::Absence::Verdict;

constexpr std::string_view kKey = "lifetimes";
constexpr std::size_t kAbsencesKept = 32;
// Past so many deaths a node halves its record, so that the fleet follows a change in its habits.
constexpr double kDeathsRemembered = 32;
// A fleet that stays this much smaller has lost nodes together, and may only be cut in two.
constexpr std::uint64_t kMassLoss = 2;
constexpr std::uint64_t kMassLossOneIn = 20;
constexpr int kLooks = 3;
constexpr double kWorthTelling = 0.1;

struct Published {
  double shape = 0;
  double scale = 0;

  [[nodiscard]] bool valid() const { return shape > 0 && scale > 0; }
  static auto fields(auto& self) { return std::tie(self.shape, self.scale); }
};

}  // namespace

Actuary::Actuary(Overlay& overlay, Registry& registry, Collect& collect, Census& census,
                 wire::LifeRecord saved)
    : overlay_(overlay),
      env_(overlay.env),
      registry_(registry),
      collect_(collect),
      census_(census),
      record_(std::move(saved)),
      save_at_(env_.now() + env_.random().jitter(2 * env_.profile().repair)),
      timer_(env_, [this] { tick(); }) {
  overlay.peers.leaving.listen([this](const Peer& peer, Peers::Loss loss) { on_down(peer, loss); });
  overlay.peers.up.listen([this](NodeId peer) { on_up(peer); });
  overlay.peers.changed.listen([this] { follow_predecessor(); });
  registry.changed.listen([this](const wire::Entry& entry) {
    if (entry.key == kKey) load();
  });
  // Only fingers use the fit, and only a change in the fleet can bring a death.
  overlay.tree.resized.listen([this] {
    if (fit_at_ != kNever || !overlay_.tree.is_root() || overlay_.ring.table().spans_ring()) return;
    const auto& lifetimes = overlay_.peers.lifetimes;
    const double repair = seconds(env_.profile().repair);
    fit_at_ = env_.now() + scaled(1s, std::clamp(lifetimes ? lifetimes->mean() : 0, repair, 60 * repair));
    timer_.no_later_than(fit_at_);
  });
  load();
  follow_predecessor();
  judge_losses();
  timer_.no_later_than(save_at_);
}

std::optional<Lifetime> Actuary::watched_until(Time time) const {
  if (!ward_ || time - ward_->born > limits::kUptime) return std::nullopt;
  const double entry = seconds(ward_->since - ward_->born);
  return Lifetime{
      .exit = std::max(seconds(time - ward_->born), entry + 0.001), .died = false, .entry = entry};
}

wire::LifeRecord Actuary::record() const {
  wire::LifeRecord record = record_;
  if (const auto life = watched_until(env_.now())) record.summary.add(*life);
  return record;
}

void Actuary::follow_predecessor() {
  const RoutingTable& table = overlay_.ring.table();
  const NodeId id = table.all.empty() ? NodeId{} : table.predecessor();
  if (ward_ && ward_->id == id) return;
  if (const auto life = watched_until(env_.now())) record_.summary.add(*life);
  const std::optional<Time> born = overlay_.peers.card(id).born;
  ward_ = born ? std::optional(Ward{id, *born, env_.now()}) : std::nullopt;
}

void Actuary::on_down(const Peer& peer, Peers::Loss loss) {
  if (!ward_ || ward_->id != peer.contact.id) return;
  const auto life =
      watched_until(env_.now() - (loss == Peers::Loss::kDied ? overlay_.detector.usual_delay() : 0s));
  ward_.reset();
  if (!life) return;
  record_.summary.add(*life);
  if (record_.absences.size() == kAbsencesKept) {
    if (record_.absences.front().verdict == kDead) record_.summary.add_death(record_.absences.front().age);
    record_.absences.erase(record_.absences.begin());
  }
  record_.absences.push_back({.id = peer.contact.id,
                              .incarnation = peer.contact.incarnation,
                              .age = life->exit,
                              .fleet_before = census_.nodes_lately()});
  judge_losses();
}

// Only a node that has restarted is known to have died.
void Actuary::on_up(NodeId peer) {
  const auto absence = std::ranges::find(record_.absences, peer, &wire::Absence::id);
  if (absence == record_.absences.end()) return;
  if (overlay_.link.contact(peer).incarnation > absence->incarnation) record_.summary.add_death(absence->age);
  record_.absences.erase(absence);
  if (record_.summary.deaths > kDeathsRemembered) record_.summary.halve();
}

// The count takes a while to fall, and dips while subtrees move. So a loss is a death at the first of a few
// looks that finds the fleet about its former size.
void Actuary::judge_losses() {
  const bool is_due = judge_at_ <= env_.now();
  if (is_due) judge_at_ = kNever;
  const Coverage coverage = census_.coverage();
  for (wire::Absence& absence : record_.absences) {
    if (absence.verdict != kNotYetJudged) continue;
    judge_at_ = std::min(judge_at_, env_.now() + (3 * env_.profile().parent_check));
    if (!is_due || absence.looks++ == 0) continue;
    const std::uint64_t many = std::max(kMassLoss, absence.fleet_before / kMassLossOneIn);
    if (coverage.is_majority() && coverage.nodes + many > absence.fleet_before) {
      absence.verdict = kDead;
    } else if (absence.looks > kLooks) {
      absence.verdict = kOneOfMany;
    }
  }
  timer_.no_later_than(judge_at_);
}

void Actuary::tick() {
  judge_losses();
  if (fit_at_ <= env_.now()) fit();
  // A death is saved at once, so time without one must be saved too, or a crash would bias the record.
  if (save_at_ <= env_.now()) {
    save_at_ = env_.now() + std::max(2 * env_.profile().repair, env_.uptime() / 16);
    worth_saving();
  }
  timer_.no_later_than(std::min(save_at_, fit_at_));
}

wire::LifetimesQuery::Answer Actuary::answer(const wire::LifetimesQuery& /*query*/) const {
  wire::LifetimesQuery::Answer answer{.summary = record().summary};
  answer.reporting = answer.summary.exposure.empty() ? 0 : 1;
  for (const wire::Absence& absence : record_.absences)
    absence.verdict == kDead ? answer.summary.add_death(absence.age) : void(++answer.undecided);
  if (env_.uptime() > limits::kUptime) answer.wrong_clocks.add(overlay_.peers.self().name);
  return answer;
}

void Actuary::fit() {
  fit_at_ = kNever;
  collect_.ask(wire::LifetimesQuery{}, wire::Purpose::kFingers, [this](const auto& result) {
    const LifetimeSummary& summary = result.answer.summary;
    if (!census_.coverage_of(result, 0).is_majority() || summary.deaths < kDeathsToTrust) return;
    try {
      const Weibull found = summary.fit().weibull;
      const std::optional<Weibull>& known = overlay_.peers.lifetimes;
      const auto differ = [](double a, double b) { return std::abs(std::log(a / b)) > kWorthTelling; };
      if (known && !differ(found.shape, known->shape) && !differ(found.mean(), known->mean())) return;
      registry_.write({.key = std::string(kKey),
                       .stamp = {.minor = registry_.stamp_of(kKey).minor + 1, .writer = env_.self()},
                       .value = wire::encode(Published{found.shape, found.scale})},
                      wire::Purpose::kFingers);
    } catch (const InputError&) {
      return;  // The deaths decide no shape yet, so the intervals stay as they are.
    }
  });
}

void Actuary::load() {
  const wire::Entry* entry = registry_.find(kKey);
  if (const auto fit = entry == nullptr ? std::nullopt : wire::decode<Published>(entry->value))
    overlay_.peers.lifetimes = Weibull{fit->shape, fit->scale};
}

}  // namespace hearsay
