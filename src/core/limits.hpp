#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

/// Every bound on input. docs/limits.md lists them for users.
namespace hearsay::limits {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = kKiB * kKiB;

inline constexpr std::size_t kDatagramBytes = 1200;
inline constexpr std::size_t kMessageBytes = 8 * kMiB;
inline constexpr std::size_t kQueuedBytesPerPeer = 32 * kMiB;
inline constexpr std::size_t kChildren = 256;
inline constexpr std::size_t kListedMembers = 10'000;
/// A node that seems to have run for longer has a wrong clock.
inline constexpr std::chrono::years kUptime{30};

inline constexpr std::size_t kNameBytes = 200;
inline constexpr std::size_t kNodeLabels = 32;
inline constexpr std::size_t kRuleBytes = 16 * kKiB;
inline constexpr std::size_t kDefinitionBytes = 64 * kKiB;
inline constexpr std::size_t kWatches = 1000;
inline constexpr std::size_t kGroups = 256;
inline constexpr std::uint64_t kWindowValues = 10'000'000;

inline constexpr std::size_t kDefaultSeries = 20'000;
inline constexpr std::size_t kBytesPerSeries = 16 * kKiB;  ///< On average.
inline constexpr std::size_t kSeriesLabels = 64;
inline constexpr std::size_t kListedStreams = 1000;
inline constexpr std::size_t kListedNames = 32;
inline constexpr std::size_t kQuantiles = 1000;
inline constexpr std::size_t kGossipTopics = 32;
inline constexpr std::size_t kReplicas = 32;
inline constexpr std::size_t kKeys = 8;
inline constexpr std::size_t kQueuedAlerts = 1000;
inline constexpr std::size_t kScrapedColumns = 50;
inline constexpr std::size_t kMetricPoints = 100'000;

/// Larger values count as missing, which keeps every sum of squares finite.
inline constexpr double kMagnitude = 1e50;

inline constexpr std::size_t kLineBytes = kMiB;
inline constexpr std::size_t kColumns = 4096;
inline constexpr std::size_t kJsonDepth = 32;
inline constexpr std::size_t kBodyBytes = 16 * kMiB;
/// Bodies up to this size are always taken. Larger ones share a budget, and take turns.
inline constexpr std::size_t kSmallBodyBytes = 64 * kKiB;
inline constexpr std::size_t kAllBodiesBytes = 128 * kMiB;
/// A body's rows are held as numbers until all have been read, and a short row can name many empty columns.
inline constexpr std::size_t kBodyCells = 16'000'000;
inline constexpr std::size_t kConnections = 512;

}  // namespace hearsay::limits
