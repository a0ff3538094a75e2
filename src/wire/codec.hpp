#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <limits>
#include <map>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "core/id.hpp"
#include "core/time.hpp"

/// Plain structs in the Protocol Buffers encoding.
///
/// A struct lists its members in `fields()`, and a member's place in that list is its field number. So is an
/// alternative's place in a variant. Both go on the wire and on disk: append, and never reorder or remove.
/// Zeros are not written, so members must default to zero. Unknown fields are skipped.
/// Decoding refuses NaN, infinity, an enum past its `kLast`, and a struct whose `valid()` is false.
namespace hearsay::wire {
namespace detail {

using Reader = protozero::pbf_reader;
using Writer = protozero::pbf_writer;
using WireType = protozero::pbf_wire_type;

template <class T, template <class...> class Template>
inline constexpr bool kIs = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

template <class T>
concept Fixed64 = std::same_as<T, NodeId> || std::same_as<T, Hash>;
template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::same_as<T, Duration>;

/// A view points into the bytes that were decoded.
template <class T>
concept Text = std::same_as<T, std::string> || std::same_as<T, std::string_view>;

/// A type with an encoding of its own.
template <class T>
concept Sketch = requires(T& sketch) { sketch.merge_encoded(sketch.encode()); };

inline void require(bool condition) {
  if (!condition) throw protozero::exception();
}

// Of all that follows `start`, in place of the one byte that was left for it.
inline void write_length_before(std::string& bytes, std::size_t start) {
  std::array<char, protozero::max_varint_length> length{};
  const int size = protozero::write_varint(length.data(), bytes.size() - start);
  bytes[start - 1] = length.front();
  if (size > 1) bytes.insert(start, &length[1], size - 1);
}

template <class T>
auto members(T& value) {
  if constexpr (kIs<std::remove_const_t<T>, std::pair>) {
    return std::tie(value.first, value.second);
  } else if constexpr (std::is_empty_v<T>) {
    return std::tuple();
  } else {
    return T::fields(value);
  }
}

template <class T>
void write_members(std::string& out, const T& value);
template <class T>
void read_members(Reader& in, T& value);

template <class T>
void write_value(std::string& bytes, std::uint32_t tag, const T& value) {
  Writer out(bytes);
  if constexpr (Fixed64<T>) {
    out.add_fixed64(tag, bits(value));
  } else if constexpr (std::same_as<T, double>) {
    // Weights and thresholds are often whole or short, so the wire type says how a number is stored.
    if (value >= 0 && value < 0x1p21 && value == std::floor(value)) {
      out.add_uint32(tag, static_cast<std::uint32_t>(value));
    } else if (std::abs(value) < 1e38 && value == static_cast<float>(value)) {
      out.add_float(tag, static_cast<float>(value));
    } else {
      out.add_double(tag, value);
    }
  } else if constexpr (std::same_as<T, Duration>) {
    out.add_int64(tag, value.count());
  } else if constexpr (std::is_signed_v<T>) {
    out.add_sint32(tag, value);
  } else if constexpr (Scalar<T>) {
    out.add_uint64(tag, static_cast<std::uint64_t>(value));
  } else if constexpr (Text<T>) {
    out.add_bytes(tag, value.data(), value.size());
  } else if constexpr (Sketch<T>) {
    write_value(bytes, tag, value.encode());
  } else {
    // protozero drops an empty nested writer, but here an empty struct is a value.
    out.add_bytes(tag, "", 0);
    const std::size_t start = bytes.size();
    write_members(bytes, value);
    write_length_before(bytes, start);
  }
}

template <class T>
void write_field(std::string& out, std::uint32_t tag, const T& value) {
  if constexpr (kIs<T, std::vector> || kIs<T, std::map>) {
    for (const auto& element : value) write_value(out, tag, element);
  } else if constexpr (kIs<T, std::optional>) {
    if (value) write_value(out, tag, *value);
  } else if constexpr (Sketch<T>) {
    if (!value.empty()) write_value(out, tag, value);
  } else if constexpr (std::equality_comparable<T> && !kIs<T, std::variant>) {
    if (value != T{}) write_value(out, tag, value);
  } else {
    write_value(out, tag, value);
  }
}

template <class T>
void write_members(std::string& out, const T& value) {
  if constexpr (kIs<T, std::variant>) {
    const auto tag = static_cast<std::uint32_t>(value.index() + 1);
    std::visit([&](const auto& chosen) { write_value(out, tag, chosen); }, value);
  } else {
    std::uint32_t tag = 0;
    std::apply([&](const auto&... member) { (write_field(out, ++tag, member), ...); }, members(value));
  }
}

template <class T>
constexpr std::uint64_t largest() {
  if constexpr (std::same_as<T, Duration>) {
    return Duration(std::chrono::years(100)).count();
  } else if constexpr (std::is_enum_v<T>) {
    return static_cast<std::uint64_t>(T::kLast);
  } else {
    return std::numeric_limits<T>::max();
  }
}

inline double read_double(Reader& in) {
  if (in.wire_type() == WireType::varint) return in.get_uint32();
  if (in.wire_type() == WireType::fixed32) return in.get_float();
  require(in.wire_type() == WireType::fixed64);
  return in.get_double();
}

template <class T>
void read_value(Reader& in, T& value) {
  if constexpr (Fixed64<T>) {
    require(in.wire_type() == WireType::fixed64);
    value = T{in.get_fixed64()};
  } else if constexpr (std::same_as<T, double>) {
    value = read_double(in);
    require(std::isfinite(value));
  } else if constexpr (std::is_signed_v<T>) {
    require(in.wire_type() == WireType::varint);
    value = in.get_sint32();
  } else if constexpr (Scalar<T>) {
    require(in.wire_type() == WireType::varint);
    const std::uint64_t number = in.get_uint64();
    require(number <= largest<T>());
    value = static_cast<T>(number);
  } else {
    require(in.wire_type() == WireType::length_delimited);
    if constexpr (Text<T>) {
      const auto bytes = in.get_view();
      value = std::string_view(bytes.data(), bytes.size());
    } else if constexpr (Sketch<T>) {
      const auto bytes = in.get_view();
      require(value.merge_encoded({bytes.data(), bytes.size()}));
    } else {
      Reader nested = in.get_message();
      read_members(nested, value);
    }
  }
}

template <class T>
void read_field(Reader& in, T& value) {
  if constexpr (kIs<T, std::vector>) {
    read_value(in, value.emplace_back());
  } else if constexpr (kIs<T, std::map>) {
    std::pair<typename T::key_type, typename T::mapped_type> entry;
    read_value(in, entry);
    value.insert(value.end(), std::move(entry));
  } else if constexpr (kIs<T, std::optional>) {
    read_value(in, value.emplace());
  } else {
    read_value(in, value);
  }
}

template <class T, std::size_t... Index>
void read_alternative(Reader& in, T& value, std::index_sequence<Index...> /*alternatives*/) {
  require(in.next() &&
          ((in.tag() == Index + 1 && (read_value(in, value.template emplace<Index>()), true)) || ...));
}

template <class T>
void read_members(Reader& in, T& value) {
  if constexpr (kIs<T, std::variant>) {
    read_alternative(in, value, std::make_index_sequence<std::variant_size_v<T>>());
  } else {
    while (in.next()) {
      std::uint32_t tag = 0;
      const auto read_one = [&](auto&... member) {
        return ((in.tag() == ++tag && (read_field(in, member), true)) || ...);
      };
      if (!std::apply(read_one, members(value))) in.skip();
    }
    if constexpr (requires { value.valid(); }) require(value.valid());
  }
}

}  // namespace detail

template <class T>
void append_encoded(std::string& bytes, const T& value) {
  detail::write_members(bytes, value);
}

template <class T>
std::string encode(const T& value) {
  std::string bytes;
  append_encoded(bytes, value);
  return bytes;
}

/// A variant ends after its one field, and `bytes` keeps what follows. Anything else takes them all.
template <class T>
std::optional<T> take(std::string_view& bytes) {
  std::optional<T> value(std::in_place);
  try {
    detail::Reader in(bytes.data(), bytes.size());
    detail::read_members(in, *value);
    bytes.remove_prefix(bytes.size() - in.length());
  } catch (const protozero::exception&) {
    bytes = {};
    value.reset();
  }
  return value;
}

/// Empty when the bytes are malformed or the value is not valid.
template <class T>
std::optional<T> decode(std::string_view bytes) {
  return take<T>(bytes);
}

}  // namespace hearsay::wire
