#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "experiments/report.hpp"
#include "json/json.hpp"

namespace hearsay::cli {

/// Any JSON value as a person would want it in a table: safe text, six digits, and "-" for null.
std::string plain(const Json& value);
/// The same for a member that may be absent.
std::string plain(const Json& object, const std::string& key);
std::string format_bytes(double bytes);

using Lines = std::vector<std::vector<std::string>>;
/// Aligns columns. A line whose last cell is empty and that has only two is left out.
void print_table(const Lines& lines, std::string_view indent = "");

/// Such as "7 of 8 nodes".
std::string describe_coverage(const Json& coverage);
/// How many nodes hold an edit.
std::string describe_spread(const Json& coverage);
/// Coefficients, and why any feature was left out.
void print_coefficients(const Json& model, std::string_view indent = "");

/// A file that a flag names. A path that cannot be written is an InputError before the work starts, not
/// after.
class OutputFile {
 public:
  /// With an empty path, it does nothing. `what` names it in errors.
  OutputFile(std::string path, std::string what);

  void write(const std::string& text) const;

 private:
  [[nodiscard]] std::string trouble() const;

  std::string path_;
  std::string what_;
};

class ReportFile {
 public:
  explicit ReportFile(std::string path) : file_(std::move(path), "the report") {}

  void write(const sim::Report& report) const { file_.write(to_html(report)); }

 private:
  OutputFile file_;
};

void warn(std::string_view message);

/// One line on stderr that redraws itself, if that is a terminal and the work takes a noticeable time.
class Progress {
 public:
  explicit Progress(std::string activity);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void update(std::optional<double> share, const std::string& detail = "");

 private:
  std::string activity_;
  std::chrono::steady_clock::time_point drawn_at_ = std::chrono::steady_clock::now();
  bool drawn_ = false;
};

}  // namespace hearsay::cli
