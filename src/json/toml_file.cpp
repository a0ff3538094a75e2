#include "json/toml_file.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <sstream>

#include "core/text.hpp"
#include "hearsay/error.hpp"
#include "table/input.hpp"

namespace hearsay {

Json parse_toml(std::string_view text, std::string_view what) {
  try {
    std::ostringstream json;
    json << toml::json_formatter(toml::parse(text));
    return parse_json(json.str(), what);
  } catch (const toml::parse_error& error) {
    throw InputError(
        fmt::format("{}, line {}: {}", what, error.source().begin.line, printable(error.description())));
  }
}

Json read_toml(const std::string& path, std::string_view what) {
  return parse_toml(read_whole_file(path, what), printable(path));
}

}  // namespace hearsay
