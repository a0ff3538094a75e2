#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hearsay {

/// A position on the ring: a node's random id, or the hash of a key. No node has the id 0.
enum class NodeId : std::uint64_t {};

/// A 64-bit hash that is the same on every platform and in every release.
enum class Hash : std::uint64_t {};

constexpr std::uint64_t bits(NodeId id) { return static_cast<std::uint64_t>(id); }
constexpr std::uint64_t bits(Hash hash) { return static_cast<std::uint64_t>(hash); }

constexpr std::uint64_t clockwise(NodeId from, NodeId to) { return bits(to) - bits(from); }

Hash hash_of(std::string_view bytes, Hash seed = {});
std::string to_string(NodeId id);

}  // namespace hearsay
