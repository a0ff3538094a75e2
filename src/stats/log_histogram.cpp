#include "stats/log_histogram.hpp"

#include <algorithm>
#include <cmath>

namespace hearsay {
namespace {

using Bucket = std::pair<std::int32_t, double>;

constexpr double kPerDoubling = 64;
// Lifts the bucket of the smallest double, 2^-1074, above 0.
constexpr std::int32_t kBias = 1075 * 64;

std::int32_t key_of(double value) {
  if (value == 0) return 0;
  const auto key = static_cast<std::int32_t>(std::ceil(kPerDoubling * std::log2(std::abs(value)))) + kBias;
  return value < 0 ? -key : key;
}

double middle_of(std::int32_t key) {
  if (key == 0) return 0;
  return std::copysign(std::exp2((std::abs(static_cast<double>(key)) - kBias - 0.5) / kPerDoubling), key);
}

}  // namespace

void LogHistogram::cover(double low, double high) {
  min_ = buckets_.empty() ? low : std::min(min_, low);
  max_ = buckets_.empty() ? high : std::max(max_, high);
}

void LogHistogram::add(double value, double weight) {
  cover(value, value);
  const std::int32_t key = key_of(value);
  auto bucket = std::ranges::lower_bound(buckets_, key, {}, &Bucket::first);
  if (bucket == buckets_.end() || bucket->first != key) bucket = buckets_.emplace(bucket, key, 0);
  bucket->second += weight;
}

void LogHistogram::merge(const LogHistogram& other) {
  if (other.buckets_.empty()) return;
  cover(other.min_, other.max_);
  std::vector<Bucket> both;
  both.reserve(buckets_.size() + other.buckets_.size());
  std::ranges::merge(buckets_, other.buckets_, std::back_inserter(both));
  buckets_.clear();
  for (const Bucket& bucket : both) {
    if (buckets_.empty() || buckets_.back().first != bucket.first) buckets_.emplace_back(bucket.first, 0);
    buckets_.back().second += bucket.second;
  }
}

std::optional<double> LogHistogram::quantile(double part, double whole) const {
  double total = 0;
  for (const auto& [key, weight] : buckets_) total += weight;
  double reached = 0;
  for (const auto& [key, weight] : buckets_) {
    reached += weight;
    if (reached * whole >= total * part) return std::clamp(middle_of(key), min_, max_);
  }
  return std::nullopt;
}

bool LogHistogram::valid() const {
  return min_ <= max_ && std::ranges::is_sorted(buckets_) &&
         std::ranges::all_of(buckets_, [](const auto& bucket) { return bucket.second > 0; });
}

}  // namespace hearsay
