#include "experiments/watches/baselines.hpp"

#include "core/limits.hpp"
#include "wire/codec.hpp"

namespace hearsay::sim {
namespace {

class Periodic final : public Monitor {
 public:
  Periodic(const Port& port, const Boundary& boundary, Time first, Duration period)
      : port_(port), tree_(port.overlay.tree), boundary_(boundary), timer_(port.overlay.env, [this, period] {
          timer_.after(period);
          owed_ = true;
          pass_on();
        }) {
    const Time now = port.overlay.env.now();
    timer_.at(now < first ? first : now + period - ((now - first) % period));
  }

  void set_own(const Sums& sums) override { own_ = sums; }
  [[nodiscard]] std::optional<bool> breached() const override { return breached_; }

  void receive(NodeId from, const wire::WatchBody& body) override {
    if (const auto* policy = std::get_if<wire::Policy>(&body)) adopt(policy->breached);
    if (const auto* report = std::get_if<wire::Report>(&body)) reports_[from] = report->sums;
    pass_on();
  }

  void reset_edge(NodeId peer) override {
    reports_.erase(peer);
    pass_on();
  }

 private:
  void pass_on() {
    if (!owed_ || reports_.size() < tree_.children().size()) return;
    owed_ = false;
    Sums total = own_;
    for (const auto& [child, sums] : std::exchange(reports_, {})) total = boundary_.pool(total, sums);
    if (tree_.is_root()) {
      adopt(boundary_.breached(total.excess + boundary_.constant));
    } else {
      port_.send(tree_.parent(), wire::Report{.sums = total});
    }
  }

  void adopt(bool breached) {
    for (const auto& [child, edge] : tree_.children()) port_.send(child, wire::Policy{.breached = breached});
    if (std::exchange(breached_, breached) != breached) port_.on_change();
  }

  const Port& port_;
  Tree& tree_;
  Boundary boundary_;
  Sums own_;
  std::map<NodeId, Sums> reports_;
  bool owed_ = false;
  std::optional<bool> breached_;
  Timer timer_;
};

}  // namespace

MonitorFactory periodic_recomputation(Time first, Duration period) {
  return [=](const Port& port, const Boundary& boundary) {
    return std::make_unique<Periodic>(port, boundary, first, period);
  };
}

std::uint64_t bytes_of_one_push(const Node& node) {
  constexpr std::size_t kRoom = limits::kDatagramBytes - wire::Sealer::kOverhead;
  std::size_t payload = 0;
  for (const auto& [name, running] : node.watches().running()) {
    const Watch& watch = running.watch;
    for (const std::string& group : watch.feed().groups()) {
      const wire::Report report{.sums = watch.rule().statistic->sums(watch.feed().tally(group))};
      payload +=
          wire::encode(wire::Frame{.loose = encode_message(wire::WatchNews{watch.tag(), group, report})})
              .size();
    }
  }
  const std::size_t datagrams = (payload + kRoom - 1) / kRoom;
  return payload + (datagrams * (wire::Sealer::kOverhead + Address().header_bytes()));
}

}  // namespace hearsay::sim
