#include "agent/statsd/socket.hpp"

#include <linux/sock_diag.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>
#include <boost/asio/post.hpp>

#include "core/limits.hpp"

namespace hearsay::ingest {
namespace {

using asio::ip::udp;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kBatch = 32;
constexpr std::size_t kLargestDatagram = 64 * limits::kKiB;
constexpr int kReceiveBuffer = 8 * limits::kMiB;
// Past this, datagrams stay with the kernel, which counts those that it drops.
constexpr std::size_t kMostWaiting = 16 * limits::kMiB;
// Each turn finds the sketches out of the cache and costs every watch a batch, so a busy port gets few.
constexpr auto kBetweenTurns = 50ms;
constexpr std::size_t kWorthATurn = 512 * limits::kKiB;

}  // namespace

struct StatsdSocket::Buffers {
  std::array<std::array<char, kLargestDatagram>, kBatch> datagrams;
};

StatsdSocket::StatsdSocket(asio::io_context& loop, const HostPort& where, std::function<void()> on_waiting)
    : loop_(loop),
      socket_(unused_loop_),
      on_waiting_(std::move(on_waiting)),
      stop_(eventfd(0, EFD_CLOEXEC)),
      // Left unwritten, so that pages which no datagram reaches cost no memory.
      buffers_(std::make_unique_for_overwrite<Buffers>()) {
  const udp::endpoint endpoint = resolve_local<udp>(loop, where);
  udp::socket::receive_buffer_size granted(kReceiveBuffer);
  try {
    socket_.open(endpoint.protocol());
    socket_.set_option(granted);
    socket_.get_option(granted);
    socket_.bind(endpoint);
  } catch (const boost::system::system_error& error) {
    check_listening(error.code(), where, "--statsd");
  }
  // Waking for each datagram would cost more than reading it. The buffer, which Linux makes twice the
  // size that Asio reports, lasts this long at a gigabyte a second.
  const Duration pause = std::min<Duration>(10ms, 1us * (granted.value() / 500));
  thread_ = std::thread([this, pause] { run(pause); });
}

StatsdSocket::~StatsdSocket() {
  eventfd_write(stop_.number(), 1);
  thread_.join();
}

void StatsdSocket::run(Duration pause) {
  std::array<pollfd, 2> awaited{
      {{.fd = socket_.native_handle(), .events = POLLIN}, {.fd = stop_.number(), .events = POLLIN}}};
  Clock::time_point next_turn;
  for (int timeout_ms = -1;
       poll(awaited.data(), awaited.size(), timeout_ms) < 0 || awaited.back().revents == 0;) {
    {
      const std::scoped_lock lock(mutex_);
      receive_all();
      const bool is_due = Clock::now() >= next_turn || waiting_.size() >= kWorthATurn;
      if (!waiting_.empty() && is_due && !std::exchange(announced_, true)) {
        next_turn = Clock::now() + kBetweenTurns;
        post(loop_, on_waiting_);
      }
      timeout_ms = waiting_.empty() || announced_ ? -1 : kBetweenTurns / 1ms;
    }
    std::this_thread::sleep_for(pause);
  }
}

void StatsdSocket::receive_all() {
  std::array<iovec, kBatch> places{};
  std::array<mmsghdr, kBatch> headers{};
  for (std::size_t i = 0; i < kBatch; ++i) {
    places[i] = {buffers_->datagrams[i].data(), kLargestDatagram};
    headers[i].msg_hdr = {.msg_iov = &places[i], .msg_iovlen = 1};
  }
  for (int count = kBatch; std::cmp_equal(count, kBatch) && waiting_.size() < kMostWaiting;) {
    count = recvmmsg(socket_.native_handle(), headers.data(), kBatch, MSG_DONTWAIT, nullptr);
    for (int i = 0; i < count; ++i)
      waiting_.append(buffers_->datagrams[i].data(), headers[i].msg_len) += '\n';
  }
}

std::string_view StatsdSocket::take() {
  taken_.clear();
  if (taken_.capacity() > limits::kMiB) taken_.shrink_to_fit();
  const std::scoped_lock lock(mutex_);
  receive_all();
  taken_.swap(waiting_);
  announced_ = false;
  return taken_;
}

std::uint32_t StatsdSocket::dropped() {
  std::array<std::uint32_t, SK_MEMINFO_VARS> counters{};
  socklen_t size = sizeof counters;
  getsockopt(socket_.native_handle(), SOL_SOCKET, SO_MEMINFO, counters.data(), &size);
  return counters[SK_MEMINFO_DROPS];
}

}  // namespace hearsay::ingest
