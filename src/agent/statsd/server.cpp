#include "agent/statsd/server.hpp"

namespace hearsay::ingest {
namespace {

constexpr Duration kWarningGap = 1min;

// The line may have been rejected for not being UTF-8, and the log must stay so.
std::string in_ascii(std::string_view line) {
  std::string text;
  for (const unsigned char byte : line)
    text += byte < 0x80 ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:02x}", byte);
  return text;
}

}  // namespace

StatsdServer::StatsdServer(asio::io_context& loop, const HostPort& where, Dialect dialect, Context& context,
                           std::function<void()> on_waiting)
    : context_(context), reader_(dialect), socket_(loop, where, std::move(on_waiting)) {
  reader_.first_rejected.listen([this](std::string_view reason, std::string_view line) {
    context_.notify(
        {.kind = Event::Kind::kProblem,
         .subject = "statsd",
         .state = std::string(reason),
         .detail = fmt::format("rejected {}; {}", quote(in_ascii(line)),
                               reason == "gauge_change"
                                   ? "to take signed gauges as changes, use --statsd-dialect statsd"
                                   : "'hearsay status' counts any more like it")});
  });
}

void StatsdServer::deliver(Intake& intake) {
  reader_.read(socket_.take(), intake);
  // The kernel's counter wraps.
  const std::uint32_t more = socket_.dropped() - static_cast<std::uint32_t>(dropped_);
  if (more == 0) return;
  dropped_ += more;
  intake.store().note_loss("the kernel dropped StatsD datagrams");
  if (context_.now() - warned_at_ < kWarningGap) return;
  warned_at_ = context_.now();
  context_.notify(
      {.kind = Event::Kind::kProblem,
       .subject = "statsd",
       .state = "kernel_drops",
       .detail = fmt::format("the kernel has dropped {}; raise net.core.rmem_max, or have clients "
                             "put more lines in each",
                             count_of(dropped_, "datagram"))});
}

Tallies StatsdServer::tallies() const {
  Tallies all = reader_.tallies();
  all.rejected["kernel_drops"] = dropped_;
  return all;
}

}  // namespace hearsay::ingest
