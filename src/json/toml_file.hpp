#pragma once

#include <string>
#include <string_view>

#include "json/json.hpp"

namespace hearsay {

// TOML is read into JSON values, so that files and request bodies share their validation.
// Both throw InputError, naming the line.
Json parse_toml(std::string_view text, std::string_view what);
Json read_toml(const std::string& path, std::string_view what);

}  // namespace hearsay
