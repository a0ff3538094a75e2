#include "wire/messages.hpp"

#include <array>

#include "wire/codec.hpp"

namespace hearsay::wire {
namespace {

template <class T, class... Types>
concept OneOf = (std::same_as<T, Types> || ...);

template <class T>
Purpose purpose_of_body([[maybe_unused]] const T& body) {
  if constexpr (requires { body.purpose; }) {
    return body.purpose;
  } else if constexpr (OneOf<T, NeighbourDigest, Neighbours>) {
    return Purpose::kRing;
  } else if constexpr (OneOf<T, FingerPing, FingerPong>) {
    return Purpose::kFingers;
  } else if constexpr (OneOf<T, Subtree, Detach, View>) {
    return Purpose::kTree;
  } else if constexpr (OneOf<T, Sync>) {
    return Purpose::kRules;
  } else if constexpr (OneOf<T, Probe, Echo>) {
    return Purpose::kCoordinates;
  } else if constexpr (OneOf<T, Rumour>) {
    return Purpose::kGossip;
  } else if constexpr (OneOf<T, WatchNews>) {
    return Purpose::kWatch;
  } else {
    return Purpose::kLiveness;
  }
}

}  // namespace

std::string_view to_string(Purpose purpose) {
  constexpr std::array kNames{"liveness", "ring",  "fingers", "tree",  "coordinates",
                              "rules",    "query", "gossip",  "alert", "watch"};
  return kNames.at(static_cast<std::size_t>(purpose));
}

Purpose purpose_of(const Message& message) {
  return std::visit([](const auto& body) { return purpose_of_body(body); }, message);
}

std::string encode_query(const Query& query) { return encode(query); }

bool is_casual(const Message& message) {
  return std::visit(
      []<class T>(const T& /*body*/) { return OneOf<T, Found, Probe, Echo, FingerPing, FingerPong>; },
      message);
}

std::string encode_message(const Message& message) {
  constexpr std::size_t kUsualBytes = 120;
  std::string bytes;
  bytes.reserve(kUsualBytes);
  append_encoded(bytes, message);
  return bytes;
}

std::optional<Message> take_message(std::string_view& bytes) { return take<Message>(bytes); }

}  // namespace hearsay::wire
