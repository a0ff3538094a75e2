#pragma once

#include <string_view>

namespace hearsay {

/// Whether the text passes `is_name` and is UTF-8, so that it can go into JSON and metrics unchanged.
bool is_utf8_name(std::string_view text);

}  // namespace hearsay
