#include "hearsay/qdigest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "hearsay/error.hpp"

namespace hearsay {
namespace {

constexpr unsigned kDeepest = 52;
constexpr std::size_t kAddedBetweenCompressions = 1U << 16U;

template <class Level>
void add_level(Level& into, const Level& from) {
  if (from.empty()) return;
  Level both;
  both.reserve(into.size() + from.size());
  std::ranges::merge(into, from, std::back_inserter(both));
  into.clear();
  for (const auto& node : both) {
    if (into.empty() || into.back().first != node.first) into.emplace_back(node.first, 0);
    into.back().second += node.second;
  }
}

}  // namespace

QDigest::QDigest(unsigned depth, double k, const Nodes& nodes) : k_(k) {
  if (depth < 1 || depth > kDeepest || !(k >= 1))
    throw InputError(fmt::format("a q-digest needs a depth from 1 to {}, and k of 1 or more", kDeepest));
  levels_.resize(depth + 1);
  for (const auto& [id, weight] : nodes) {
    levels_.at(std::bit_width(id) - 1).emplace_back(id, weight);
    weight_ += weight;
  }
}

void QDigest::add(std::uint64_t value, double weight) {
  const std::uint64_t leaves = 1ULL << (levels_.size() - 1);
  if (value < 1 || value > leaves)
    throw InputError(fmt::format("this q-digest takes values from 1 to {}, not {}", leaves, value));
  added_.emplace_back(leaves + value - 1, weight);
  weight_ += weight;
  if (added_.size() >= kAddedBetweenCompressions) compress_once();
}

void QDigest::take_in_added() {
  std::ranges::sort(added_);
  add_level(levels_.back(), added_);
  added_.clear();
}

bool QDigest::compress_once() {
  take_in_added();
  // With whole counts, this is the slides' ⌊n/k⌋. Without the floor it also suits averaged counts.
  const double threshold = weight_ / k_;
  bool moved = false;
  for (std::size_t depth = levels_.size() - 1; depth > 0; --depth) {
    Level& level = levels_[depth];
    Level raised;
    auto parent = levels_[depth - 1].begin();
    auto kept = level.begin();
    for (auto child = level.begin(); child != level.end();) {
      const std::uint64_t id = child->first / 2;
      const bool has_sibling = child + 1 != level.end() && (child + 1)->first / 2 == id;
      const double children = child->second + (has_sibling ? (child + 1)->second : 0);
      while (parent != levels_[depth - 1].end() && parent->first < id) ++parent;
      const double own = parent != levels_[depth - 1].end() && parent->first == id ? parent->second : 0;
      const auto end = child + (has_sibling ? 2 : 1);
      if (children + own <= threshold) {
        raised.emplace_back(id, children);
      } else {
        while (child != end) *kept++ = *child++;
      }
      child = end;
    }
    level.erase(kept, level.end());
    add_level(levels_[depth - 1], raised);
    moved = moved || !raised.empty();
  }
  return moved;
}

void QDigest::compress() {
  while (compress_once()) {
  }
}

void QDigest::merge(const QDigest& other) {
  if (other.levels_.size() != levels_.size()) throw InputError("q-digests of different depths cannot merge");
  for (std::size_t depth = 0; depth < levels_.size(); ++depth)
    add_level(levels_[depth], other.levels_[depth]);
  const Level added = other.added_;
  added_.insert(added_.end(), added.begin(), added.end());
  weight_ += other.weight_;
  compress();
}

void QDigest::scale(double factor) {
  take_in_added();
  weight_ *= factor;
  for (Level& level : levels_) {
    for (auto& [id, weight] : level) weight *= factor;
  }
}

QDigest QDigest::split() {
  scale(0.5);
  return *this;
}

QDigest::Nodes QDigest::nodes() const {
  Nodes all;
  for (const Level& level : levels_) all.insert(level.begin(), level.end());
  for (const auto& [id, weight] : added_) all[id] += weight;
  return all;
}

std::uint64_t QDigest::right_edge_quantile(double q) const {
  // Post-order is the order of right edges, so the rule gives the upper bound.
  return weight_ > 0 ? static_cast<std::uint64_t>(distribution().quantile(q).high) : 0;
}

std::vector<QDigest::Span> QDigest::spans() const {
  const std::size_t depth = levels_.size() - 1;
  std::vector<Span> all;
  for (const auto& [id, weight] : nodes()) {
    const std::size_t height = depth + 1 - std::bit_width(id);
    const std::uint64_t first = (id << height) - (1ULL << depth) + 1;
    all.push_back({first, first + (1ULL << height) - 1, weight});
  }
  return all;
}

Distribution QDigest::distribution() const {
  // A summing merge soon passes what a Mass holds. A power of two changes no quantile.
  const double shrink = std::ldexp(1, -std::max(0, std::ilogb(weight_ + 1) - 62));
  std::vector<Distribution::Piece> pieces;
  for (const Span& span : spans())
    pieces.push_back(
        {static_cast<double>(span.first), static_cast<double>(span.last), mass_of(span.weight * shrink)});
  return Distribution(std::move(pieces));
}

}  // namespace hearsay
