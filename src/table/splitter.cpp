#include "table/splitter.hpp"

#include <algorithm>
#include <utility>

namespace hearsay {
namespace {

bool ends_line(char c) { return c == '\n' || c == '\r'; }
bool is_blank(char c) { return c == ' ' || c == '\t'; }

}  // namespace

Splitter::Splitter(char separator) : separator_(separator) {
  for (const unsigned char mark : {separator, '"', '\n', '\r'}) is_mark_[mark] = 1;
  csv_init(&parser_, CSV_REPALL_NL);
  csv_set_delim(&parser_, separator);
}

void Splitter::push(std::string_view piece) {
  piece_ = piece;
  has_ended_ = piece.empty();
  position_ = next_mark_ = 0;
  marks_.resize(std::max(marks_.size(), piece.size() + 1));
  // With no branch, since none could be predicted.
  std::uint32_t* mark = marks_.data();
#pragma GCC unroll 8
  for (std::uint32_t place = 0; place < piece.size(); ++place) {
    *mark = place;
    mark += is_mark_[static_cast<unsigned char>(piece[place])];
  }
  *mark = static_cast<std::uint32_t>(piece.size());
}

bool Splitter::is_in_quotes() const {
  // libcsv's state after a quote inside a quoted cell, which its header does not name.
  constexpr int kMayHaveEnded = 3;
  return row_is_open_ && parser_.quoted != 0 && parser_.pstate != kMayHaveEnded;
}

bool Splitter::pull(std::vector<std::string_view>& cells, std::uint64_t& line) {
  while (position_ < piece_.size() || (has_ended_ && row_is_open_)) {
    cells.clear();
    if (row_is_open_ || !cut_plain_line(cells)) {
      cells.clear();
      if (!parse_line(cells)) continue;
    }
    const char terminator = has_ended_ ? '\0' : piece_[position_ - 1];
    const bool is_empty = std::ranges::all_of(cells, &std::string_view::empty);
    if (std::exchange(last_terminator_, terminator) != '\r' || terminator != '\n' || !is_empty)
      line = ++lines_;
    if (!is_empty) return true;
  }
  return false;
}

bool Splitter::cut_plain_line(std::vector<std::string_view>& cells) {
  const std::string_view piece = piece_;
  std::size_t begin = position_;
  for (const std::uint32_t* mark = &marks_[next_mark_]; *mark < piece.size() && piece[*mark] != '"';
       begin = *mark++ + 1) {
    std::size_t end = *mark;
    while (begin < end && is_blank(piece[begin])) ++begin;
    while (begin < end && is_blank(piece[end - 1])) --end;
    cells.emplace_back(&piece[begin], end - begin);
    if (piece[*mark] == separator_) continue;
    position_ = *mark + 1;
    next_mark_ = mark + 1 - marks_.data();
    return true;
  }
  return false;
}

bool Splitter::parse_line(std::vector<std::string_view>& cells) {
  if (!std::exchange(row_is_open_, true)) {
    text_.clear();
    cell_ends_.clear();
  }
  const auto on_cell = [](void* bytes, std::size_t size, void* self) {
    auto& splitter = *static_cast<Splitter*>(self);
    if (size > 0) splitter.text_.append(static_cast<const char*>(bytes), size);
    splitter.cell_ends_.push_back(splitter.text_.size());
  };
  const auto on_row = [](int /*terminator*/, void* self) {
    static_cast<Splitter*>(self)->row_is_open_ = false;
  };
  if (has_ended_) {
    csv_fini(&parser_, on_cell, on_row, this);
    row_is_open_ = false;
  } else {
    while (marks_[next_mark_] < piece_.size() && !ends_line(piece_[marks_[next_mark_]])) ++next_mark_;
    const std::string_view line = piece_.substr(position_, marks_[next_mark_++] + 1 - position_);
    position_ += line.size();
    csv_parse(&parser_, line.data(), line.size(), on_cell, on_row, this);
  }
  if (row_is_open_) return false;
  std::size_t begin = 0;
  for (const std::size_t end : cell_ends_) {
    cells.emplace_back(&text_[begin], end - begin);
    begin = end;
  }
  return true;
}

}  // namespace hearsay
