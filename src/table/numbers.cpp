#include "table/numbers.hpp"

#include <algorithm>
#include <string>

#include "core/rows.hpp"
#include "core/text.hpp"

namespace hearsay {
namespace {

// Leaves the digits as they are unless the mark parts them all in threes.
std::string without_thousands(std::string_view digits, std::string_view mark) {
  std::string plain(digits.substr(0, digits.find(mark)));
  if (plain.empty() || plain.size() > 3 || plain.front() == '0') return std::string(digits);
  for (std::string_view rest = digits.substr(plain.size()); !rest.empty();
       rest.remove_prefix(mark.size() + 3)) {
    if (!rest.starts_with(mark) || rest.size() < mark.size() + 3) return std::string(digits);
    plain += rest.substr(mark.size(), 3);
  }
  return plain;
}

double read_marked(std::string_view cell, DecimalMark mark) {
  const bool by_comma = mark == DecimalMark::kComma;
  cell = trim(cell);
  if (cell.find_first_of("+-.,0123456789") != 0) return kMissing;
  const std::size_t sign = cell.front() == '+' || cell.front() == '-' ? 1 : 0;
  const std::size_t end = std::min(cell.size(), cell.find(by_comma ? ',' : '.'));
  std::string whole(cell.substr(sign, end - sign));
  // The last two are no-break spaces.
  for (const std::string_view between : {" ", "'", "\xC2\xA0", "\xE2\x80\xAF"})
    whole = without_thousands(whole, between);
  if (mark != DecimalMark::kUnstated || end < cell.size() || std::ranges::count(whole, ',') > 1)
    whole = without_thousands(whole, by_comma ? "." : ",");
  if (whole.find('.') != std::string::npos) return kMissing;
  std::string text = std::string(cell.substr(0, sign)) + whole;
  if (end < cell.size()) text.append(1, '.').append(cell.substr(end + 1));
  return number_or_nan(text);
}

}  // namespace

double read_number(std::string_view cell, DecimalMark mark) {
  const double plain = mark == DecimalMark::kComma ? kMissing : number_or_nan(cell);
  return std::isnan(plain) ? read_marked(cell, mark) : plain;
}

}  // namespace hearsay
