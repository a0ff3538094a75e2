#pragma once

#include <filesystem>
#include <optional>

#include "core/descriptor.hpp"
#include "node/node.hpp"

namespace hearsay {

/// The folder where a node's state outlives it. It holds one file, which is replaced whole and atomically, so
/// a crash at any moment leaves the old state or the new. Everything here throws Failure.
class StateDir {
 public:
  static constexpr int kFormatVersion = 1;

  /// Creates the folder if need be, and locks it against a second agent.
  explicit StateDir(const std::filesystem::path& path);

  /// A damaged file is reported and left as it is.
  [[nodiscard]] Saved load() const;
  /// Returns once the state is on the disk.
  void store(const Saved& saved) const;

 private:
  std::filesystem::path file_;
  Descriptor folder_;
};

}  // namespace hearsay
