#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

/// Bits, lowest first, and Exp-Golomb codes for whole numbers below 2^63.
namespace hearsay {

static_assert(std::endian::native == std::endian::little);

/// Follows the size of recent numbers, so that the next one like them has a short code.
class Order {
 public:
  explicit Order(unsigned first = 0) : quarters_(4 * first) {}

  [[nodiscard]] unsigned value() const { return (std::max(quarters_, 2U) - 2) / 4; }
  void follow(std::uint64_t number) {
    quarters_ = quarters_ - ((quarters_ + 3) / 4) + static_cast<unsigned>(std::bit_width(number));
  }

 private:
  unsigned quarters_;  // Four times the running mean of their lengths.
};

class BitWriter {
 public:
  /// The low `count` bits, up to 64.
  void put(std::uint64_t bits, unsigned count) {
    pending_ |= (bits & ((__uint128_t{1} << count) - 1)) << filled_;
    for (filled_ += count; filled_ >= 8; filled_ -= 8, pending_ >>= 8U) bytes_ += static_cast<char>(pending_);
  }

  void put_number(std::uint64_t number, unsigned order = 0) {
    const std::uint64_t head = (number >> order) + 1;
    const auto length = static_cast<unsigned>(std::bit_width(head)) - 1;
    put(1ULL << length, length + 1);
    put(head, length);
    put(number, order);
  }

  void put_number(std::uint64_t number, Order& order) {
    put_number(number, order.value());
    order.follow(number);
  }

  std::string finish() && {
    put(0, (8 - filled_) % 8);
    return std::move(bytes_);
  }

 private:
  std::string bytes_;
  __uint128_t pending_ = 0;
  unsigned filled_ = 0;
};

/// Past the end it reads zeros, and `overran` becomes true.
class BitReader {
 public:
  explicit BitReader(std::string_view bytes) : bytes_(bytes) {}

  std::uint64_t take(unsigned count) {
    if (count > kPeeked) {
      const std::uint64_t low = take(32);
      return low | (take(count - 32) << 32U);
    }
    const std::uint64_t bits = peek() & ((1ULL << count) - 1);
    position_ += count;
    return bits;
  }

  std::uint64_t take_number(unsigned order = 0) {
    const std::uint64_t ahead = peek();
    auto length = static_cast<unsigned>(std::countr_zero(ahead));
    if (const unsigned size = (2 * length) + 1 + order; size <= kPeeked) {
      position_ += size;
      const std::uint64_t rest = (ahead & ((1ULL << size) - 1)) >> (length + 1);
      const std::uint64_t ones = (1ULL << length) - 1;
      return (((rest & ones) + ones) << order) | (rest >> length);
    }
    for (length = 0; length + order < 64 && take(1) == 0;) ++length;
    if (length + order >= 64) {
      position_ = (8 * bytes_.size()) + 1;
      return 0;
    }
    const std::uint64_t head = take(length) + (1ULL << length) - 1;
    return (head << order) | take(order);
  }

  std::uint64_t take_number(Order& order) {
    const std::uint64_t number = take_number(order.value());
    order.follow(number);
    return number;
  }

  [[nodiscard]] bool overran() const { return position_ > 8 * bytes_.size(); }
  [[nodiscard]] bool in_last_byte() const { return (position_ + 7) / 8 == bytes_.size(); }

 private:
  static constexpr unsigned kPeeked = 57;

  [[nodiscard]] std::uint64_t peek() const {
    const std::size_t at = position_ / 8;
    std::uint64_t word = 0;
    if (at + sizeof word <= bytes_.size()) {
      std::memcpy(&word, &bytes_[at], sizeof word);
    } else {
      for (std::size_t i = bytes_.size(); i > at; --i)
        word = (word << 8U) | static_cast<std::uint8_t>(bytes_[i - 1]);
    }
    return word >> (position_ % 8);
  }

  std::string_view bytes_;
  std::size_t position_ = 0;
};

constexpr std::uint64_t zigzag(std::int64_t number) {
  return number < 0 ? (2 * static_cast<std::uint64_t>(-number)) - 1 : 2 * static_cast<std::uint64_t>(number);
}

constexpr std::int64_t unzigzag(std::uint64_t code) {
  return static_cast<std::int64_t>((code / 2) ^ (0 - (code % 2)));
}

}  // namespace hearsay
