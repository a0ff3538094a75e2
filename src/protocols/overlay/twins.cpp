#include "protocols/overlay/twins.hpp"

#include <fmt/core.h>

namespace hearsay {
namespace {

constexpr int kChallenges = 5;

}  // namespace

Twins::Twins(Env& env, Link& link) : env_(env), link_(link), timer_(env, [this] { challenge(); }) {
  link.from_own_id.listen([this](const Address& from, const wire::Header& header,
                                 const wire::Message* message) { on_own_id(from, header, message); });
}

void Twins::on(const wire::Contact& /*from*/, const wire::Outranked& outranked) {
  if (timer_.due() != kNever || outranked.by.incarnation < link_.incarnation()) return;
  rival_ = outranked.by;
  challenges_ = 0;
  challenge();
}

void Twins::challenge() {
  if (challenges_++ < kChallenges) {
    link_.post({.address = rival_.address}, wire::Twin{});
    timer_.after(env_.profile().probe_gap);
    return;
  }
  env_.notify(
      {.kind = Event::Kind::kProblem,
       .subject = to_string(env_.self()),
       .state = "reclaimed_id",
       .detail = fmt::format("peers knew this id from a later run at {}, which does not answer. That is "
                             "normal after restoring a backup; if it repeats, two agents share a copy "
                             "of one state folder",
                             to_string(rival_.address))});
  outrank(rival_.incarnation);
}

void Twins::outrank(std::uint32_t incarnation) {
  timer_.cancel();
  if (incarnation < link_.incarnation()) return;
  link_.reincarnate(incarnation + 1);
  reincarnated();
}

void Twins::on_own_id(const Address& from, const wire::Header& header, const wire::Message* message) {
  if (header.boot == link_.boot()) {
    heard_self(from);
    return;
  }
  const auto* twin = std::get_if<wire::Twin>(message);
  const bool proven = twin != nullptr && twin->echo == link_.boot();
  const Duration uptime = env_.now() - env_.started();
  if (!proven || twin->wants_reply) {
    link_.post({.address = from},
               wire::Twin{.echo = header.boot, .uptime = uptime, .seen_at = from, .wants_reply = !proven});
  }
  if (!proven) return;

  // Each sees the other's uptime a little late, so both would think themselves the elder in a near tie.
  const bool near_tie = abs(uptime - twin->uptime) < env_.profile().probe_gap;
  const bool elder = near_tie ? link_.boot() > header.boot : uptime > twin->uptime;
  if (elder) outrank(header.incarnation);
  if (std::exchange(reported_boot_, header.boot) == header.boot) return;
  env_.notify({.kind = elder ? Event::Kind::kProblem : Event::Kind::kFatal,
               .subject = to_string(env_.self()),
               .state = "duplicate_id",
               .detail = fmt::format(
                   "the agents at {0} and {1} have the same id, so one state folder is a copy of "
                   "the other. The one at {1} stops; empty its state folder and start it again",
                   to_string(elder ? twin->seen_at : from), to_string(elder ? from : twin->seen_at))});
}

}  // namespace hearsay
