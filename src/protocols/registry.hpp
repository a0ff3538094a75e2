#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "protocols/overlay/overlay.hpp"

namespace hearsay {

/// The little that every node holds in full: rules, models, announced states and the roster.
///
/// Each key keeps its greatest stamp, so edits merge in any order. Changes flood along the tree, and the two
/// ends of an edge compare hashes when it forms and now and then afterwards. An entry may depend on an owner,
/// and is dropped everywhere once the owner has a later generation, or a floor above the entry's stamp. So
/// nothing that is dropped needs a tombstone, and none of it comes back with an old node.
class Registry : Pinned {
 public:
  Registry(Overlay& overlay, const std::vector<wire::Entry>& saved);

  static std::string dependent_key(std::string_view owner, std::string_view name);
  /// The name of the dependent whose stamp is its owner's floor. It sorts last, and so is sent last.
  static constexpr std::string_view kFloor = "\xFF\n";
  /// The key's owner, or the key itself; and its name under that owner.
  static std::pair<std::string_view, std::optional<std::string_view>> split(std::string_view key);

  /// Takes effect only if the stamp is the greatest yet.
  void write(const wire::Entry& entry, wire::Purpose purpose);

  [[nodiscard]] const wire::Entry* find(std::string_view key) const;
  [[nodiscard]] wire::Stamp stamp_of(std::string_view key) const;
  [[nodiscard]] std::vector<const wire::Entry*> with_prefix(std::string_view prefix) const;

  void on(const wire::Contact& from, const wire::Entries& entries);
  void on(const wire::Contact& from, const wire::Sync& sync);

  Signal<const wire::Entry&> changed;

 private:
  struct Held {
    wire::Entry entry;
    Hash hash{};
  };

  [[nodiscard]] bool is_void(const wire::Stamp& dependent, std::string_view owner) const;
  bool keep(const wire::Entry& entry);
  void accept(const wire::Entries& entries, NodeId from);
  void compare_with_parent();
  [[nodiscard]] Hash digest() const;
  void send(NodeId peer, std::vector<Hash> hashes, bool those);

  Overlay& overlay_;
  std::map<std::string, Held, std::less<>> held_;
  std::uint32_t attachment_ = 0;
  Timer repair_timer_;
};

}  // namespace hearsay
