#include "json/json.hpp"

#include <fmt/core.h>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "hearsay/error.hpp"

namespace hearsay {

Json parse_json(std::string_view text, std::string_view what) {
  const auto check_depth = [&](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    if (depth > static_cast<int>(limits::kJsonDepth)) {
      throw InputError(fmt::format("{} is nested more than {} deep", what, limits::kJsonDepth));
    }
    return true;
  };
  try {
    return Json::parse(text, check_depth);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw InputError(
        fmt::format("{} is not JSON: {}", what, printable(message.substr(message.find(']') + 2, 200))));
  }
}

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace hearsay
