#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/limits.hpp"
#include "core/time.hpp"

namespace hearsay {

/// A stream of bytes, a piece at a time.
struct Input {
  /// A path, or "-" for standard input; gzip or not. Throws InputError, as does reading it.
  static Input open(const std::string& path);
  /// The bytes must outlive the input. They are not unzipped.
  static Input of(std::string_view bytes, std::string name);

  /// The same text as UTF-8. `encoding` is a name that iconv knows. Throws InputError.
  [[nodiscard]] Input decoded(const std::string& encoding) const;

  std::string name;
  /// Empty at the end. A piece is valid until the next call.
  std::function<std::string_view()> read;
  /// Whether `read` would return within this time. A pipe may have nothing yet.
  std::function<bool(Duration)> ready;
  /// The share read so far, where the size is known.
  std::function<std::optional<double>()> progress;
};

/// For a key, a config and the like. `what` names it in errors. Throws InputError.
std::string read_whole_file(const std::string& path, std::string_view what,
                            std::size_t most_bytes = limits::kMiB);

/// Throws InputError, or TooLarge as soon as the result passes `most_bytes`.
std::string unzip(std::string_view bytes, const std::string& name, std::size_t most_bytes);

}  // namespace hearsay
