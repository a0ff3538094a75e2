#include <fmt/core.h>
#include <simdjson.h>

#include <deque>
#include <map>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "hearsay/error.hpp"
#include "table/records.hpp"

namespace hearsay {
namespace {

class JsonRecords final : public Records {
 public:
  JsonRecords(Input& input, std::string_view start) : input_(input), unread_(start) {
    if (parser_.allocate(limits::kKiB, limits::kJsonDepth) != simdjson::SUCCESS) throw std::bad_alloc();
    // A row may leave a key out, so the columns are those of all the first rows.
    for (std::size_t end = 0, begin = 0; (end = start.find('\n', begin)) != std::string::npos;
         begin = end + 1) {
      ++line;
      parse(start.substr(begin, end - begin));
    }
    if (columns.empty()) parse(start.substr(start.rfind('\n') + 1));
    line = 0;
  }

  bool next() override {
    while (const auto text = next_line()) {
      ++line;
      if (parse(*text)) return true;
    }
    return false;
  }

 private:
  std::optional<std::string_view> next_line() {
    while (unread_.find('\n', position_) == std::string::npos) {
      unread_.erase(0, std::exchange(position_, 0));
      if (unread_.size() > limits::kLineBytes) fail("the line is longer than 1 MiB");
      const std::string_view piece = input_.read();
      if (piece.empty() && unread_.empty()) return std::nullopt;
      unread_ += piece.empty() ? "\n" : piece;
    }
    const std::size_t begin = std::exchange(position_, unread_.find('\n', position_) + 1);
    return std::string_view(unread_).substr(begin, position_ - begin);
  }

  bool parse(std::string_view text) {
    text = trim(text);
    if (text.empty()) return false;
    simdjson::dom::object object;
    if (const auto error = parser_.parse(text.data(), text.size()).get(object); error != simdjson::SUCCESS) {
      fail(fmt::format("expected one JSON object on each line, nested at most {} deep ({})",
                       limits::kJsonDepth, simdjson::error_message(error)));
    }
    for (const std::size_t column : filled_) cells[column] = {};
    filled_.clear();
    for (const auto [key, element] : object) {
      const std::size_t column = filled_.emplace_back(column_of(key));
      if (element.is_string()) {
        cells[column] = element.get_string().value_unsafe();
      } else if (element.is_number() || element.is_bool()) {
        cells[column] = numbers_[column] = simdjson::minify(element);
      }
    }
    return true;
  }

  std::size_t column_of(std::string_view key) {
    if (const auto found = index_.find(key); found != index_.end()) return found->second;
    if (columns.size() == limits::kColumns)
      fail(fmt::format("there are more than {} keys", limits::kColumns));
    columns.emplace_back(key);
    cells.emplace_back();
    numbers_.emplace_back();
    return index_[columns.back()] = columns.size() - 1;
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}, line {}: {}", input_.name, std::max<std::uint64_t>(line, 1), cause));
  }

  Input& input_;
  simdjson::dom::parser parser_;
  std::string unread_;
  std::size_t position_ = 0;
  std::map<std::string, std::size_t, std::less<>> index_;
  std::vector<std::size_t> filled_;
  std::deque<std::string> numbers_;  // As text, by column. Cells point into it, so it must not move.
};

}  // namespace

std::unique_ptr<Records> read_json_lines(Input& input, std::string_view start) {
  return std::make_unique<JsonRecords>(input, start);
}

}  // namespace hearsay
