#include "agent/api/lifetimes.hpp"

#include <fmt/core.h>

#include "agent/api/views.hpp"
#include "json/weibull_json.hpp"

namespace hearsay::api {
namespace {

Json estimate_of(const LifetimeSummary& summary) {
  try {
    return write_weibull(summary.fit(), "_s");
  } catch (const InputError& error) {
    return {{"shape", nullptr}, {"scale_s", nullptr}, {"mean_s", nullptr}, {"reason", error.what()}};
  }
}

Json fingers_of(const Overlay& overlay) {
  const Profile& profile = overlay.env.profile();
  Json intervals = Json::array();
  for (const NodeId finger : overlay.ring.table().fingers())
    intervals.push_back(seconds(overlay.fingers.interval(finger)));
  return {{"tuned", overlay.peers.lifetimes && profile.finger_upkeep != FingerUpkeep::kFixed},
          {"default_interval_s", seconds(profile.finger_refresh)},
          {"intervals_s", intervals}};
}

}  // namespace

void get_lifetimes(const Call& call) {
  call.node.members().lifetimes([&overlay = call.node.fleet().overlay, reply = call.reply](
                                    const wire::LifetimesQuery::Answer& answer, const Coverage& coverage) {
    Json json = estimate_of(answer.summary);
    json.update({{"deaths", answer.summary.deaths},
                 {"undecided", answer.undecided},
                 {"fingers", fingers_of(overlay)},
                 {"coverage", view(coverage)}});
    for (const std::string& node : answer.wrong_clocks.names)
      json["warnings"].push_back(
          fmt::format("the clock of {} has jumped by decades; restart its agent", node));
    reply(json);
  });
}

}  // namespace hearsay::api
