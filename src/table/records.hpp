#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/input.hpp"

namespace hearsay {

/// A file format, as a header and rows of text cells.
class Records {
 public:
  Records() = default;
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;
  virtual ~Records() = default;

  /// Moves to the next row that is not blank. Throws InputError.
  virtual bool next() = 0;

  std::vector<std::string> columns;     ///< In JSON Lines, a later row may add to them.
  std::vector<std::string_view> cells;  ///< Valid until `next`. There may be fewer than columns.
  std::uint64_t line = 0;
  std::string doubtful_point;  ///< A number, if there is one, whose point may well mark thousands.
};

// `start` is what has been read of the input already, enough to find the layout from.
// `wanted` names columns that the caller will ask for, which tells the header from a title above it.
std::unique_ptr<Records> read_csv(Input& input, std::string_view start, std::optional<char> separator,
                                  const std::vector<std::string>& wanted, bool has_header);
std::unique_ptr<Records> read_json_lines(Input& input, std::string_view start);

}  // namespace hearsay
