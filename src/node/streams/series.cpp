#include "node/streams/series.hpp"

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>
#include <utility>

namespace hearsay {
namespace {

constexpr int kJoined = 4;
constexpr int kWidthsBeforeJoining = 5;

Duration width_of(std::size_t level) { return Duration(1s) * (1 << (2 * level)); }
Time end_of(std::uint64_t slice, std::size_t level) {
  return Time(width_of(level) * static_cast<std::int64_t>(slice + 1));
}

struct Slice {
  std::uint64_t number = 0;
  std::string_view sketch;
  std::string_view later;  // The slices after it.
};

Slice first_in(std::string_view slices) {
  const char* next = slices.data();
  const std::uint64_t number = protozero::decode_varint(&next, slices.end());
  const std::uint64_t size = protozero::decode_varint(&next, slices.end());
  slices.remove_prefix(next - slices.data());
  return {number, slices.substr(0, size), slices.substr(size)};
}

void append(std::string& slices, std::uint64_t number, std::string_view sketch) {
  protozero::add_varint_to_buffer(&slices, number);
  protozero::add_varint_to_buffer(&slices, sketch.size());
  slices += sketch;
  // Spare capacity would be a third of all that an agent holds.
  slices.shrink_to_fit();
}

// Takes the oldest slices, which make up one of the next level.
std::string join_oldest(std::string_view& slices) {
  const Slice first = first_in(slices);
  const auto has_more = [&] {
    return !slices.empty() && first_in(slices).number / kJoined == first.number / kJoined;
  };
  if (slices = first.later; !has_more()) return std::string(first.sketch);
  ExponentialHistogram joined;
  std::ignore = joined.merge_encoded(first.sketch);
  for (; has_more(); slices = first_in(slices).later)
    std::ignore = joined.merge_encoded(first_in(slices).sketch);
  return joined.encode();
}

}  // namespace

void Series::open(Time now) {
  age(now);
  closes_at_ = end_of(now.time_since_epoch() / 1s, 0);
}

void Series::age(Time now) {
  if (now >= closes_at_ && !current_.empty())
    append(levels_.front(), (closes_at_.time_since_epoch() / 1s) - 1, std::exchange(current_, {}).encode());
  for (std::size_t level = 0; level < levels_.size(); ++level) {
    std::string_view slices = levels_[level];
    while (!slices.empty()) {
      const Slice oldest = first_in(slices);
      if (level + 1 == levels_.size()) {
        if (end_of(oldest.number, level) > now - kKept) break;
        slices = oldest.later;
      } else {
        const std::uint64_t wider = oldest.number / kJoined;
        if (end_of(wider, level + 1) > now - (kWidthsBeforeJoining * width_of(level + 1))) break;
        append(levels_[level + 1], wider, join_oldest(slices));
      }
    }
    levels_[level].erase(0, levels_[level].size() - slices.size());
    if (slices.empty()) levels_[level].shrink_to_fit();
  }
}

std::size_t Series::merge_into(ExponentialHistogram& sketch, Time since) const {
  if (closes_at_ <= since) return 0;
  sketch.merge(current_);
  std::size_t bytes = current_.heap_bytes();
  for (std::size_t level = 0; level < levels_.size(); ++level) {
    for (Slice slice{.later = levels_[level]}; !slice.later.empty();) {
      slice = first_in(slice.later);
      if (end_of(slice.number, level) <= since) continue;
      std::ignore = sketch.merge_encoded(slice.sketch);
      bytes += slice.sketch.size();
    }
  }
  return bytes;
}

std::size_t Series::heap_bytes() const {
  std::size_t bytes = current_.heap_bytes();
  for (const std::string& slices : levels_) bytes += slices.capacity();
  return bytes;
}

}  // namespace hearsay
