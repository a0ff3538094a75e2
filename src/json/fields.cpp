#include "json/fields.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "hearsay/error.hpp"

namespace hearsay {

Fields::Fields(const Json& object, std::string what) : object_(object), what_(std::move(what)) {
  if (!object.is_object()) throw InputError(fmt::format("{} must be a set of keys and values", what_));
}

const Json* Fields::find(const std::string& key) const {
  for (const auto& member : object_.items()) {
    if (column_key(member.key()) == column_key(key)) return &member.value();
  }
  return nullptr;
}

const Json* Fields::take(const std::string& key) {
  known_.insert(column_key(key));
  return find(key);
}

void Fields::wrong(const std::string& key, std::string_view expected) const {
  throw InputError(
      fmt::format("in {}, {} must be {}, not {}", what_, quote(key), expected, quote(dump(*find(key)))));
}

std::string Fields::text(const std::string& key, const std::string& fallback) {
  const Json* value = take(key);
  if (value != nullptr && !value->is_string()) wrong(key, "text");
  return value == nullptr ? fallback : value->get<std::string>();
}

bool Fields::flag(const std::string& key, bool fallback) {
  const Json* value = take(key);
  if (value != nullptr && !value->is_boolean()) wrong(key, "true or false");
  return value == nullptr ? fallback : value->get<bool>();
}

double Fields::number(const std::string& key, double fallback, double low, double high) {
  const Json* value = take(key);
  if (value == nullptr) return fallback;
  if (!value->is_number() || *value < low || *value > high)
    wrong(key, fmt::format("a number from {} to {}", low, high));
  return value->get<double>();
}

double Fields::required_number(const std::string& key) {
  if (!has(key)) throw InputError(fmt::format("{} has no number for {}", what_, quote(key)));
  return number(key, 0, -limits::kMagnitude, limits::kMagnitude);
}

std::uint64_t Fields::whole(const std::string& key, std::uint64_t fallback, std::uint64_t low,
                            std::uint64_t high) {
  const Json* value = take(key);
  if (value == nullptr) return fallback;
  return parse_whole(value->is_string() ? value->get<std::string>() : dump(*value), quote(key), low, high);
}

Duration Fields::duration(const std::string& key, Duration fallback) {
  const Json* value = take(key);
  if (value != nullptr && !value->is_string()) wrong(key, "a duration such as \"30s\"");
  return value == nullptr ? fallback : parse_duration(value->get<std::string>());
}

Fields Fields::section(const std::string& key) {
  static const Json empty = Json::object();
  const Json* value = take(key);
  return {value == nullptr ? empty : *value, fmt::format("[{}]", key)};
}

std::size_t Fields::choice(const std::string& key, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, text(key, names.front()));
  if (found == names.end()) wrong(key, "one of " + join(names));
  return found - names.begin();
}

void Fields::expect_no_more() const {
  for (const auto& member : object_.items()) {
    if (known_.contains(column_key(member.key()))) continue;
    throw InputError(fmt::format("{} has the unknown key {}; its keys are {}", what_, quote(member.key()),
                                 join({known_.begin(), known_.end()})));
  }
}

}  // namespace hearsay
