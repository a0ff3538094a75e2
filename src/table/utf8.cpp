#include "table/utf8.hpp"

#include <simdjson.h>

#include "core/text.hpp"

namespace hearsay {

bool is_utf8_name(std::string_view text) { return is_name(text) && simdjson::validate_utf8(text); }

}  // namespace hearsay
