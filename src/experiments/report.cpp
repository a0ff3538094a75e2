#include "experiments/report.hpp"

#include <string_view>

namespace hearsay::sim {
namespace {

// Made at build time from web/report.html, web/report.js and Chart.js.
constexpr std::string_view kPage
#include "report.html.inc"
    ;
constexpr std::string_view kSlot = "@REPORT@";

}  // namespace

std::string to_html(const Report& report) {
  Json json{
      {"title", report.title}, {"note", report.note}, {"table", report.table}, {"charts", Json::array()}};
  for (const Chart& chart : report.charts) {
    Json series = Json::array();
    for (const Chart::Series& one : chart.series)
      series.push_back({{"name", one.name},
                        {"values", one.values},
                        {"x", one.x},
                        {"dots", one.dots},
                        {"marked", one.marked}});
    json["charts"].push_back({{"section", chart.section},
                              {"title", chart.title},
                              {"xTitle", chart.x_title},
                              {"x", chart.x},
                              {"series", series},
                              {"bars", chart.bars},
                              {"logarithmic", chart.logarithmic},
                              {"large", chart.large}});
  }
  // With no '<' in it, the data cannot end its script element.
  std::string data;
  for (const char c : dump(json)) data += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  std::string page(kPage);
  return page.replace(page.find(kSlot), kSlot.size(), data);
}

}  // namespace hearsay::sim
