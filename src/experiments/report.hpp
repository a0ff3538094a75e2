#pragma once

#include <string>
#include <vector>

#include "json/json.hpp"

namespace hearsay::sim {

struct Chart {
  struct Series {
    std::string name;
    Json values = Json::array();  ///< One for each of `x`; null leaves a gap.
    Json x;                       ///< Its own, in place of the chart's.
    bool dots = false;            ///< Points with no line through them.
    bool marked = false;          ///< Dots that stand out from the rest.
  };

  std::string section;  ///< Charts with the same one share a heading.
  std::string title;
  std::string x_title;
  Json x = Json::array();  ///< Numbers for lines, or names for bars.
  std::vector<Series> series;
  bool bars = false;
  bool logarithmic = false;
  bool large = false;
};

struct Report {
  std::string title;
  std::string note;
  std::vector<std::vector<std::string>> table;  ///< The first line is the heading.
  std::vector<Chart> charts;
};

/// One page that needs no network.
std::string to_html(const Report& report);

}  // namespace hearsay::sim
