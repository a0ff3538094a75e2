#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace hearsay {

using Json = nlohmann::ordered_json;

/// Refuses deep nesting. `what` names the text in errors. Throws InputError.
Json parse_json(std::string_view text, std::string_view what);

/// Never throws: bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& json, int indent = -1);

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace hearsay
