#pragma once

#include <optional>

#include "agent/http/message.hpp"

namespace hearsay::api {

/// The web page's files and the API's description. They hold no data, so anyone may have them.
std::optional<http::Response> static_file(std::string_view target);

}  // namespace hearsay::api
