#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/time.hpp"
#include "wire/messages.hpp"

namespace hearsay {

/// The sending half of an ordered stream of messages: cuts them into numbered segments, and keeps those until
/// they are acknowledged.
class Outbox {
 public:
  static constexpr std::size_t kWindow = 32;

  struct Segment {
    std::uint32_t sequence = 0;
    std::string bytes;
    wire::Purpose purpose{};
    std::optional<Time> sent_at;  ///< Empty once resent, since its acknowledgement then times nothing.
  };

  /// Segments go on from this number.
  explicit Outbox(std::uint32_t last_sequence = 0) : last_sequence_(last_sequence) {}

  void push(std::string_view message, wire::Purpose purpose);

  /// The next segment, if there are bytes to send and the window has room.
  const Segment* cut(std::size_t room, Time now);

  /// Drops the segments up to `sequence`, and returns the last of them.
  std::optional<Segment> acknowledge(std::uint32_t sequence);

  std::list<Segment>& unacknowledged() { return flying_; }
  [[nodiscard]] std::size_t waiting_bytes() const { return waiting_.size() - taken_; }
  [[nodiscard]] std::uint32_t last_sequence() const { return last_sequence_; }
  [[nodiscard]] bool empty() const { return flying_.empty() && waiting_.empty(); }

 private:
  std::string waiting_;
  std::size_t taken_ = 0;
  wire::Purpose purpose_{};
  std::uint32_t last_sequence_;
  std::list<Segment> flying_;
};

/// The receiving half: puts segments in order, drops repeats, and yields whole messages.
class Inbox {
 public:
  explicit Inbox(std::uint32_t received = 0) : received_(received) {}

  /// Empty when the stream is damaged or announces a message past the size limit.
  std::optional<std::vector<std::string>> accept(std::uint32_t sequence, std::string_view segment);

  [[nodiscard]] std::uint32_t received() const { return received_; }
  [[nodiscard]] bool empty() const { return early_.empty() && bytes_.empty(); }

 private:
  std::uint32_t received_;
  std::map<std::uint32_t, std::string> early_;
  std::string bytes_;
};

}  // namespace hearsay
