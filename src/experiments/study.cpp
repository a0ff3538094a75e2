#include "experiments/study.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace hearsay::sim {

void Measurement::plot(const Curve& curve, double x, double y) {
  auto found = std::ranges::find(curves, curve.title, &Curve::title);
  if (found == curves.end()) found = curves.insert(found, curve);
  found->x.push_back(x);
  found->y.push_back(y);
}

const Study& Study::named(const std::string& name) {
  static const std::vector<Study> studies{
      watch_study(),        quantile_study(), stream_study(),    coordinate_study(), cluster_study(),
      peer_cluster_study(), site_study(),     estimator_study(), chord_study(),      upkeep_study()};
  std::vector<std::string> names;
  std::ranges::transform(studies, std::back_inserter(names), &Study::name);
  return studies[parse_choice(name, "a scenario's study", names)];
}

}  // namespace hearsay::sim
