#include "ingest/otlp_receiver.hpp"

#include <algorithm>
#include <cmath>

namespace hearsay::ingest {
namespace {

constexpr std::size_t kMostBaselines = 100'000;
constexpr std::size_t kMostBucketsHeld = 2'000'000;
constexpr std::size_t kPointsRemembered = 100'000;
constexpr std::uint64_t kSecondNs = 1'000'000'000;
// Two and a half of the usual export intervals.
constexpr std::uint64_t kYoungNs = 150 * kSecondNs;

Hash salted(Hash hash, std::uint64_t number) { return hash_of("", Hash{bits(hash) + number}); }

double count_of(const Measurement& measurement) {
  double count = 0;
  for (const Bucket& bucket : measurement.buckets) count += bucket.weight;
  return count;
}

Hash identity_of(const Point& point) {
  Hash hash = salted(salted(point.series, point.start_ns), point.time_ns);
  for (const double number : {point.measurement.sum.value_or(0), count_of(point.measurement)})
    hash = salted(hash, std::bit_cast<std::uint64_t>(number));
  return hash;
}

// An exponential histogram may have grown coarser since, so each earlier bucket lies within one of the later.
bool subtract_buckets(const std::vector<Bucket>& earlier, std::vector<Bucket>& later) {
  auto outer = later.begin();
  for (const Bucket& bucket : earlier) {
    while (outer != later.end() && (outer->high < bucket.high || outer->low > bucket.low)) ++outer;
    if (outer == later.end() || outer->weight < bucket.weight) return false;
    outer->weight -= bucket.weight;
  }
  std::erase_if(later, [](const Bucket& bucket) { return bucket.weight == 0; });
  return true;
}

void subtract(const Measurement& earlier, Point& point) {
  Measurement& later = point.measurement;
  // A total that falls has started again from nothing.
  if (point.is_histogram ? count_of(later) < count_of(earlier) : later.sum < earlier.sum) return;
  later.sum = later.sum && earlier.sum ? std::optional(*later.sum - *earlier.sum) : std::nullopt;
  if (!subtract_buckets(earlier.buckets, later.buckets)) later = {};
}

void narrow(Bucket& bucket, const Point& point) {
  const auto is_inside = [&](const std::optional<double>& value) {
    return value && std::abs(*value) <= limits::kMagnitude && *value >= bucket.low && *value <= bucket.high;
  };
  if (is_inside(point.min)) bucket = {*point.min, bucket.high, bucket.weight, false};
  if (is_inside(point.max)) bucket.high = *point.max;
}

void deliver(Point& point, Intake& intake) {
  Measurement& news = point.measurement;
  if (!point.is_histogram) {
    if (news.sum && std::abs(*news.sum) <= limits::kMagnitude) intake.add(*point.metric, *news.sum);
    return;
  }
  for (Bucket& bucket : news.buckets) narrow(bucket, point);
  const double mean = news.sum ? *news.sum / count_of(news) : kMissing;
  intake.add_buckets(*point.metric, mean, std::move(news.buckets));
}

}  // namespace

bool OtlpReceiver::receive(Export& request, std::size_t most, Time now, Intake& intake) {
  forget_idle(now);
  std::vector<Hash>& identities = request.identities;
  for (; most > 0 && request.received < request.points.size(); --most) {
    Point point = std::move(request.points[request.received++]);
    if (point.metric && point.is_cumulative && !subtract_baseline(point, now)) {
      point.fault = "too_many_totals";
      intake.store().note_loss("it had too many cumulative series to follow them all",
                               point.metric->stream());
    }
    for (Tallies* tallies : {&request.tallies, &tallies_})
      ++(point.fault.empty() ? tallies->accepted : tallies->rejected[point.fault]);
    if (!point.fault.empty()) continue;
    if (!point.is_cumulative && point.time_ns != 0) {
      identities.push_back(identity_of(point));
      if (recent_.contains(identities.back()) || less_recent_.contains(identities.back())) continue;
    }
    deliver(point, intake);
  }
  if (request.received < request.points.size()) return false;
  if (recent_.size() > kPointsRemembered) less_recent_ = std::exchange(recent_, {});
  recent_.insert(identities.begin(), identities.end());
  return true;
}

bool OtlpReceiver::has_room() const {
  return baselines_.size() < kMostBaselines && buckets_held_ < kMostBucketsHeld;
}

void OtlpReceiver::forget_idle(Time now) {
  if (now - swept_at_ < 1min) return;
  swept_at_ = now;
  const Duration longest = has_room() ? Duration(2h) : Duration(5min);
  std::erase_if(baselines_, [&](const auto& entry) {
    if (now - entry.second.seen < longest) return false;
    // Or the series would pass for a new one if it came back.
    runs_.erase(entry.second.run);
    buckets_held_ -= entry.second.total.buckets.size();
    return true;
  });
}

bool OtlpReceiver::is_all_recent(const Point& point, Hash run) {
  if (point.start_ns == 0 || point.time_ns < point.start_ns) return false;
  const std::uint64_t first_heard_ns = runs_.try_emplace(run, point.time_ns).first->second;
  // One export may come in several requests, with times a little apart.
  return point.time_ns > first_heard_ns + kSecondNs ||
         (point.start_ns >= started_ns_ && point.time_ns - point.start_ns <= kYoungNs);
}

bool OtlpReceiver::subtract_baseline(Point& point, Time now) {
  // Two processes may have the same attributes, and only their start times tell them apart.
  const Hash series = salted(point.series, point.start_ns);
  const Hash run = salted(point.resource, point.start_ns);
  if (!baselines_.contains(series) && !has_room()) {
    runs_.erase(run);
    return false;
  }
  const auto [entry, is_first] = baselines_.try_emplace(series);
  Baseline& baseline = entry->second;
  // No point is an hour late and yet has a greater total. Its clock had leapt ahead, and has been put right.
  const bool has_grown = point.is_histogram ? count_of(point.measurement) > count_of(baseline.total)
                                            : point.measurement.sum > baseline.total.sum;
  const bool was_corrected = has_grown && point.time_ns + (3600 * kSecondNs) < baseline.time_ns;
  if (was_corrected) ++tallies_.rejected["timestamp"];
  const bool is_late = point.time_ns < baseline.time_ns && !was_corrected;
  if (is_late || (!is_first && point.time_ns != 0 && point.time_ns == baseline.time_ns &&
                  point.measurement.sum == baseline.total.sum)) {
    point.measurement = {};
    return true;
  }
  buckets_held_ += point.measurement.buckets.size() - baseline.total.buckets.size();
  const Baseline earlier = std::exchange(baseline, {point.measurement, point.time_ns, run, now});
  if (!is_first) {
    subtract(earlier.total, point);
  } else if (!is_all_recent(point, run)) {
    point.measurement = {};
  }
  return true;
}

}  // namespace hearsay::ingest
