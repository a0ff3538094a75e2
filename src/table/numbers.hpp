#pragma once

#include <cstdint>
#include <string_view>

namespace hearsay {

enum class DecimalMark : std::uint8_t { kUnstated, kPoint, kComma };

/// A number as a spreadsheet writes it, with its thousands marked or not. With no mark stated it is a point,
/// and "1,250" is no number, since it could be either. What is no number gives NaN.
double read_number(std::string_view cell, DecimalMark mark);

}  // namespace hearsay
