#pragma once

#include <cstdint>
#include <string>
#include <tuple>

#include "core/address.hpp"
#include "core/id.hpp"
#include "core/text.hpp"

namespace hearsay::wire {

struct Contact {
  NodeId id{};
  std::uint32_t incarnation = 0;
  Address address;

  bool operator==(const Contact&) const = default;
  static auto fields(auto& self) { return std::tie(self.id, self.incarnation, self.address); }
};

struct Peer {
  Contact contact;
  std::string name;
  Labels labels;

  /// What its rows carry: its labels as `column_key` spells them, and its name as `node`.
  [[nodiscard]] Labels row_labels() const {
    Labels all{{"node", name}};
    for (const auto& [label, value] : labels) all[column_key(label)] = value;
    return all;
  }

  static auto fields(auto& self) { return std::tie(self.contact, self.name, self.labels); }
};

}  // namespace hearsay::wire
