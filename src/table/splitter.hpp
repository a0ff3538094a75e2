#pragma once

#include <csv.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hearsay {

/// Cuts CSV into rows of cells. A line with no quote is cut where it lies, which is several times as fast,
/// and libcsv takes the rest.
class Splitter {
 public:
  explicit Splitter(char separator);
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  /// Only once `pull` has run out, and the piece must last until it does so again. An empty one ends the
  /// input.
  void push(std::string_view piece);
  /// The next row that is not blank. Its cells are valid until the next call.
  bool pull(std::vector<std::string_view>& cells, std::uint64_t& line);

  /// Of the row that is still being read; separators count too, since empty cells take memory.
  [[nodiscard]] std::size_t open_row_bytes() const {
    return row_is_open_ ? parser_.entry_pos + text_.size() + cell_ends_.size() : 0;
  }
  [[nodiscard]] std::uint64_t open_line() const { return lines_ + 1; }
  [[nodiscard]] bool is_in_quotes() const;

 private:
  bool cut_plain_line(std::vector<std::string_view>& cells);
  bool parse_line(std::vector<std::string_view>& cells);

  char separator_;
  std::array<std::uint8_t, 256> is_mark_{};
  std::string_view piece_;
  std::size_t position_ = 0;
  std::vector<std::uint32_t>
      marks_;  // Where the piece has separators, quotes and line ends, and then its own end.
  std::size_t next_mark_ = 0;
  bool has_ended_ = false;
  char last_terminator_ = 0;
  std::uint64_t lines_ = 0;

  csv_parser parser_{};
  bool row_is_open_ = false;
  std::string text_;
  std::vector<std::size_t> cell_ends_;
};

}  // namespace hearsay
