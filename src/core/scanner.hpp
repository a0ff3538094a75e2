#pragma once

#include <string>
#include <string_view>

namespace hearsay {

/// Reads the tokens of a rule, a formula or a duration, skipping spaces. Errors say where they are.
class Scanner {
 public:
  /// `subject` names the text in errors, as in "cannot read the rule".
  Scanner(std::string_view text, std::string_view subject) : text_(text), subject_(subject) {}

  [[nodiscard]] bool done();
  bool take(std::string_view token);
  void expect(std::string_view token);
  void expect_end();

  /// Letters, digits, `_`, `.` and the characters of `also`; or anything between quotes or backticks.
  std::string name(std::string_view expected, std::string_view also = "");
  double number(std::string_view expected);

  /// Throws InputError.
  [[noreturn]] void fail(std::string_view expected);

 private:
  std::string_view rest();

  std::string_view text_;
  std::string_view subject_;
  std::size_t position_ = 0;
};

}  // namespace hearsay
