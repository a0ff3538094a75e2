#pragma once

#include <filesystem>
#include <optional>

#include "core/descriptor.hpp"
#include "wire/codec.hpp"

namespace hearsay {

/// The folder where a node's state outlives it. It holds one file, which is replaced whole and atomically, so
/// a crash at any moment leaves the old state or the new. Everything here throws Failure.
class StateDir {
 public:
  static constexpr int kFormatVersion = 1;

  /// Creates the folder if need be, and locks it against a second agent.
  explicit StateDir(const std::filesystem::path& path);

  /// A file that is not there gives an empty value. A damaged one is reported, with what follows from moving
  /// it away, and is left as it is.
  template <class T>
  [[nodiscard]] T load(const std::string& name, std::string_view without_it) const {
    const auto body = read(name);
    auto value = body ? wire::decode<T>(*body) : std::nullopt;
    if (!value) report_damage(name, without_it);
    return std::move(*value);
  }

  /// Returns once the value is on the disk.
  template <class T>
  void store(const std::string& name, const T& value) const {
    write(name, wire::encode(value));
  }

 private:
  /// Nothing if it is damaged.
  [[nodiscard]] std::optional<std::string> read(const std::string& name) const;
  [[noreturn]] void report_damage(const std::string& name, std::string_view without_it) const;
  void write(const std::string& name, const std::string& body) const;

  std::filesystem::path path_;
  Descriptor folder_;
};

}  // namespace hearsay
