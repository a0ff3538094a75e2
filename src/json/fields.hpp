#pragma once

#include <set>
#include <string>

#include "core/time.hpp"
#include "json/json.hpp"

namespace hearsay {

/// Reads the members of a JSON object or TOML table strictly: a wrong type or an unknown key is an InputError
/// that names it. Keys match as column names do, whatever their case.
class Fields {
 public:
  /// The object must outlive this. `what` names it in errors.
  Fields(const Json& object, std::string what);

  [[nodiscard]] bool has(const std::string& key) const { return find(key) != nullptr; }
  const Json* take(const std::string& key);

  std::string text(const std::string& key, const std::string& fallback);
  bool flag(const std::string& key, bool fallback);
  double number(const std::string& key, double fallback, double low, double high);
  double required_number(const std::string& key);
  std::uint64_t whole(const std::string& key, std::uint64_t fallback, std::uint64_t low, std::uint64_t high);
  Duration duration(const std::string& key, Duration fallback);

  /// The members of a nested table, which may be absent.
  Fields section(const std::string& key);
  /// Which of the names the text is; the first by default.
  std::size_t choice(const std::string& key, const std::vector<std::string>& names);

  void expect_no_more() const;

 private:
  [[nodiscard]] const Json* find(const std::string& key) const;
  [[noreturn]] void wrong(const std::string& key, std::string_view expected) const;

  const Json& object_;
  std::string what_;
  std::set<std::string> known_;
};

}  // namespace hearsay
