#include "agent/http/message.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <ranges>

#include "core/text.hpp"
#include "hearsay/error.hpp"
#include "json/json.hpp"
#include "table/input.hpp"

namespace hearsay::http {

std::string lower_case(std::string_view name) {
  std::string lower(name);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string unescape(std::string_view text, char plus) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      plain += text[i] == '+' ? plus : text[i];
      continue;
    }
    const std::string_view digits = text.substr(i + 1, 2);
    unsigned char byte = 0;
    if (digits.size() != 2 || std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end()) {
      throw InputError(
          fmt::format("{} has a '%' without two hex digits; write a percent sign as %25", quote(text)));
    }
    plain += static_cast<char>(byte);
    i += 2;
  }
  return plain;
}

std::string Request::plain_body() && {
  const std::string coding = column_key(header("content-encoding"));
  if (coding == "gzip") return unzip(body, "the body", limits::kBodyBytes);
  if (coding.empty() || coding == "identity") return std::move(body);
  throw InputError(fmt::format("the body's encoding is {}; send it plain or with gzip", quote(coding)));
}

Target Target::parse(std::string_view text) {
  Target target;
  const std::size_t mark = std::min(text.size(), text.find('?'));
  for (const auto segment : text.substr(0, mark) | std::views::split('/')) {
    if (!segment.empty()) target.path.push_back(unescape({segment.begin(), segment.end()}, '+'));
  }
  for (const auto part : text.substr(std::min(text.size(), mark + 1)) | std::views::split('&')) {
    const std::string_view pair(part.begin(), part.end());
    const std::size_t equals = std::min(pair.size(), pair.find('='));
    target.query.emplace(unescape(pair.substr(0, equals), ' '),
                         unescape(pair.substr(std::min(pair.size(), equals + 1)), ' '));
  }
  return target;
}

std::vector<std::string> Target::all(const std::string& parameter) const {
  std::vector<std::string> values;
  for (auto [entry, end] = query.equal_range(parameter); entry != end; ++entry)
    values.push_back(entry->second);
  return values;
}

std::string Target::one(const std::string& parameter) const {
  const auto values = all(parameter);
  return values.empty() ? "" : values.back();
}

void Target::expect_only(const std::vector<std::string>& parameters) const {
  for (const auto& [parameter, value] : query) {
    if (!parameter.empty() && std::ranges::count(parameters, parameter) == 0)
      throw InputError(
          fmt::format("unknown parameter {}; this takes {}", quote(parameter), join(parameters)));
  }
}

std::vector<LabelFilter> Target::filters() const {
  std::vector<LabelFilter> parsed;
  std::ranges::transform(all("where"), std::back_inserter(parsed), LabelFilter::parse);
  if (parsed.size() > limits::kSeriesLabels)
    throw InputError(fmt::format("a query has at most {} filters", limits::kSeriesLabels));
  return parsed;
}

bool Target::is_via_gossip() const {
  return !one("via").empty() && parse_choice(one("via"), "via", {"collect", "gossip"}) == 1;
}

std::string escape(std::string_view text) {
  std::string escaped;
  for (const unsigned char c : text) {
    const bool plain = std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
    escaped += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return escaped;
}

Response error_response(unsigned status, std::string_view message) {
  return {.status = status, .body = dump({{"error", message}})};
}

}  // namespace hearsay::http
