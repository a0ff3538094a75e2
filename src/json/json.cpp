#include "json/json.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>

#include "core/limits.hpp"
#include "hearsay/error.hpp"

namespace hearsay {
namespace {

std::size_t most_keys_in(simdjson::dom::element value) {
  std::size_t most = 0;
  if (simdjson::dom::object object; value.get(object) == simdjson::SUCCESS) {
    most = object.size();
    for (const auto member : object) most = std::max(most, most_keys_in(member.value));
  } else if (simdjson::dom::array array; value.get(array) == simdjson::SUCCESS) {
    for (const auto element : array) most = std::max(most, most_keys_in(element));
  }
  return most;
}

}  // namespace

Json parse_json(std::string_view text, std::string_view what) {
  // nlohmann recurses on deep values, and its own way to limit depth takes quadratic time.
  simdjson::dom::parser guard;
  if (guard.allocate(text.size(), limits::kJsonDepth) != simdjson::SUCCESS) throw std::bad_alloc();
  simdjson::dom::element root;
  const auto error = guard.parse(text.data(), text.size()).get(root);
  if (error == simdjson::DEPTH_ERROR) {
    throw InputError(fmt::format("{} is nested more than {} deep", what, limits::kJsonDepth));
  }
  if (error != simdjson::SUCCESS) {
    throw InputError(fmt::format("{} is not JSON: {}", what, simdjson::error_message(error)));
  }
  // So does filling an object that keeps its keys in order.
  if (most_keys_in(root) > limits::kColumns)
    throw InputError(fmt::format("{} has an object with more than {} keys", what, limits::kColumns));
  return Json::parse(text);
}

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace hearsay
