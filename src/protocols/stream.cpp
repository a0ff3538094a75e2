#include "protocols/stream.hpp"

#include <algorithm>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>
#include <utility>

#include "core/limits.hpp"

namespace hearsay {

void Outbox::push(std::string_view message, wire::Purpose purpose) {
  purpose_ = waiting_.empty() ? purpose : std::max(purpose_, purpose);
  protozero::add_varint_to_buffer(&waiting_, message.size());
  waiting_ += message;
}

const Outbox::Segment* Outbox::cut(std::size_t room, Time now) {
  if (waiting_.empty() || flying_.size() >= kWindow) return nullptr;
  flying_.push_back({.sequence = ++last_sequence_,
                     .bytes = waiting_.substr(taken_, room),
                     .purpose = purpose_,
                     .sent_at = now});
  taken_ += flying_.back().bytes.size();
  if (taken_ * 2 > waiting_.size()) {
    waiting_ = waiting_.substr(taken_);
    waiting_.shrink_to_fit();
    taken_ = 0;
  }
  return &flying_.back();
}

std::optional<Outbox::Segment> Outbox::acknowledge(std::uint32_t sequence) {
  std::optional<Segment> last;
  while (!flying_.empty() && flying_.front().sequence <= sequence) {
    last = std::move(flying_.front());
    flying_.pop_front();
  }
  return last;
}

std::optional<std::vector<std::string>> Inbox::accept(std::uint32_t sequence, std::string_view segment) {
  if (sequence > received_ && sequence <= received_ + Outbox::kWindow) early_.emplace(sequence, segment);
  while (auto next = early_.extract(received_ + 1)) {
    bytes_ += next.mapped();
    ++received_;
  }

  std::vector<std::string> messages;
  std::string_view rest = bytes_;
  while (true) {
    // A length under the limit has at most four bytes, and its last has the top bit clear.
    constexpr std::size_t kLengthBytes = 4;
    if (std::ranges::none_of(rest.substr(0, kLengthBytes), [](unsigned char c) { return c < 0x80; })) {
      if (rest.size() >= kLengthBytes) return std::nullopt;
      break;
    }
    const char* body = rest.begin();
    const std::uint64_t length = protozero::decode_varint(&body, rest.end());
    if (length > limits::kMessageBytes) return std::nullopt;
    if (std::cmp_greater(length, rest.end() - body)) break;
    messages.emplace_back(body, length);
    rest = {body + length, rest.end()};
  }
  if (!messages.empty()) {
    bytes_.erase(0, bytes_.size() - rest.size());
    bytes_.shrink_to_fit();
  }
  return messages;
}

}  // namespace hearsay
