#include "json/json.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include "core/limits.hpp"
#include "hearsay/error.hpp"

namespace hearsay {

Json parse_json(std::string_view text, std::string_view what) {
  // nlohmann recurses on deep values, and its own way to limit depth takes quadratic time.
  simdjson::dom::parser guard;
  if (guard.allocate(text.size(), limits::kJsonDepth) != simdjson::SUCCESS) throw std::bad_alloc();
  const auto error = guard.parse(text.data(), text.size()).error();
  if (error == simdjson::DEPTH_ERROR) {
    throw InputError(fmt::format("{} is nested more than {} deep", what, limits::kJsonDepth));
  }
  if (error != simdjson::SUCCESS) {
    throw InputError(fmt::format("{} is not JSON: {}", what, simdjson::error_message(error)));
  }
  return Json::parse(text);
}

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace hearsay
