#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "core/id.hpp"

namespace hearsay {

/// A map for the few dozen peers of a node. The ids lie together, so a search reads little memory, and there
/// is next to no spare room. Inserting and erasing move the values.
template <class T>
class IdMap {
 public:
  [[nodiscard]] const T* find(NodeId id) const { return find_in(*this, id); }
  T* find(NodeId id) { return find_in(*this, id); }

  /// The id must be new.
  T& insert(NodeId id, T value) {
    if (size() == ids_.capacity()) reserve(size() + 2 + (size() / 16));
    const auto place = static_cast<std::ptrdiff_t>(place_of(id));
    ids_.insert(ids_.begin() + place, id);
    return *values_.insert(values_.begin() + place, std::move(value));
  }

  /// The id must be there.
  void erase(NodeId id) {
    const auto place = static_cast<std::ptrdiff_t>(place_of(id));
    ids_.erase(ids_.begin() + place);
    values_.erase(values_.begin() + place);
  }

  void reserve(std::size_t count) {
    ids_.reserve(count);
    values_.reserve(count);
  }

  [[nodiscard]] std::size_t size() const { return ids_.size(); }
  /// Rising.
  [[nodiscard]] const std::vector<NodeId>& ids() const { return ids_; }
  [[nodiscard]] std::span<const T> values() const { return values_; }

 private:
  static auto* find_in(auto& map, NodeId id) {
    const std::size_t place = map.place_of(id);
    return place < map.size() && map.ids_[place] == id ? &map.values_[place] : nullptr;
  }

  // Counting has no branches to mispredict, which for so few beats a binary search.
  [[nodiscard]] std::size_t place_of(NodeId id) const {
    constexpr std::size_t kFew = 96;
    return size() <= kFew ? std::ranges::count_if(ids_, [id](NodeId other) { return other < id; })
                          : std::ranges::lower_bound(ids_, id) - ids_.begin();
  }

  std::vector<NodeId> ids_;
  std::vector<T> values_;
};

}  // namespace hearsay
