#include "protocols/watch/gauge.hpp"

namespace hearsay {

std::string_view to_string(Verdict verdict) {
  constexpr std::array kNames{"none", "clear", "breach"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

Gauge::Gauge(Port port, std::uint32_t rows_needed, const MakeMonitor& make_monitor)
    : port_(std::move(port)),
      rows_needed_(rows_needed),
      monitor_(make_monitor(port_)),
      timer_(port_.overlay.env, [this] { report_rows(); }) {}

void Gauge::set_own(const Sums& sums, std::uint64_t rows) {
  monitor_->set_own(sums);
  if (std::exchange(own_rows_, rows) != rows) recount();
}

void Gauge::receive(NodeId from, const wire::WatchBody& body) {
  if (const auto* count = std::get_if<wire::RowCount>(&body)) {
    child_rows_[from] = count->rows;
    recount();
  } else {
    monitor_->receive(from, body);
  }
}

void Gauge::reset_edge(NodeId peer) {
  monitor_->reset_edge(peer);
  child_rows_.erase(peer);
  if (peer == NodeId{}) sent_rows_ = 0;
  recount();
}

Verdict Gauge::verdict() const {
  const auto breached = monitor_->breached();
  if (!breached || (port_.overlay.tree.is_root() && !enough_)) return Verdict::kNone;
  return *breached ? Verdict::kBreach : Verdict::kClear;
}

std::uint32_t Gauge::rows() const {
  std::uint64_t total = own_rows_;
  for (const auto& [id, count] : child_rows_) total += count;
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(total, rows_needed_));
}

void Gauge::recount() {
  const std::uint32_t now = rows();
  if (std::exchange(enough_, now == rows_needed_) != (now == rows_needed_)) port_.on_change();
  if (now == sent_rows_) return;
  // Rows that have just become enough are news that a first verdict waits for.
  timer_.no_later_than(port_.next_turn(enough_ ? kLongAgo : last_turn_));
}

void Gauge::report_rows() {
  const Tree& tree = port_.overlay.tree;
  if (!tree.is_open(tree.parent()) || rows() == sent_rows_) return;
  sent_rows_ = rows();
  last_turn_ = port_.overlay.env.now();
  port_.send(tree.parent(), wire::RowCount{sent_rows_});
}

}  // namespace hearsay
