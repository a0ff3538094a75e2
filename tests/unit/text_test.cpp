#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/address.hpp"
#include "core/random.hpp"
#include "core/text.hpp"
#include "core/time.hpp"
#include "hearsay/error.hpp"
#include "node/rules/rule.hpp"
#include "table/dates.hpp"
#include "table/splitter.hpp"
#include "table/table.hpp"

namespace hearsay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

auto refuses(const std::string& words) { return testing::ThrowsMessage<InputError>(HasSubstr(words)); }

Rows read(std::string_view text, TableOptions options = {.wanted = {"x", "wind_mw"}}) {
  return Table(Input::of(text, "f"), std::move(options)).read({.numbers = {"x", "wind_mw"}}, 1'000'000);
}

TEST(Durations, AreReadStrictlyAndWrittenBack) {
  EXPECT_EQ(parse_duration("1h30m"), 90min);
  EXPECT_EQ(parse_duration("1.5s"), 1500ms);
  EXPECT_EQ(format_duration(parse_duration("250ms")), "250ms");
  EXPECT_EQ(format_duration(300s), "5m");
  for (const char* text : {"", "5", "-1s", "5 parsecs", "nans", "1e30d"})
    EXPECT_THROW(parse_duration(text), InputError) << text;
}

TEST(Addresses, TakeNamesAndBothFamilies) {
  EXPECT_EQ(to_string(parse_host_port("[::1]:80", 1)), "[::1]:80");
  EXPECT_EQ(to_string(parse_host_port("seed.internal", 7450)), "seed.internal:7450");
  EXPECT_EQ(parse_host_port("h:010", 1).port, 10);
  for (const char* text : {"", ":80", "h:-1", "h:70000", "::1", "http://h:80"})
    EXPECT_THROW(parse_host_port(text, 1), InputError) << text;
}

TEST(Rules, ParseEveryPart) {
  const Rule rule = Rule::parse(R"(R2(grid.ie{Site="a b", tier!=x}, log(`co2 t`) ~ a + I(b^2) - 1) < -0.5)");
  const Source& source = rule.sources.at(0);
  EXPECT_EQ(source.stream, "grid.ie");
  EXPECT_EQ(source.filters.at(0).label + "=" + source.filters.at(0).value, "site=a b");
  EXPECT_TRUE(source.filters.at(1).negated);
  EXPECT_EQ(source.terms.at(1).name() + source.terms.at(2).name(), "b^2log(co2 t)");
  EXPECT_EQ(rule.formula.value().intercept, Intercept::kNone);
  EXPECT_EQ(rule.statistic->settings().threshold, -0.5);
  EXPECT_EQ(Rule::parse("p99.9(api.latency)>3e2").statistic->settings().percentile, 99.9);
}

TEST(Rules, ErrorsSayWhatWasExpectedAndWhere) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"r2(grid, y ~ a + ) < 0.6", "expected a column at ') < 0.6'"},
      {"r2(grid, y ~ a)", "expected '<' or '>'"},
      {"r2(grid, y ~ a) <= 0.6", "only '<' and '>'"},
      {"r2(grid, y ~ a) < 60", "never above 1"},
      {"r2(grid, y ~ a + A) < 0.6", "twice"},
      {"r2(grid, y ~ sin(a)) < 0.6", "unknown function 'sin'"},
      {"r2(grid, y ~ a-b) < 0.6", "backticks"},
      {"median(x) > 1", "unknown statistic 'median'"},
      {"p0(x) > 1", "above p0"},
      {"mean(x) > nan", "a threshold"},
      {"mean(x) > 1 or 2", "nothing more"},
  };
  for (const auto& entry : cases) EXPECT_THAT([&] { Rule::parse(entry.first); }, refuses(entry.second));
}

TEST(Tables, AsPeopleSaveThemGiveTheCleanResult) {
  for (const char* text : {
           "x,wind_mw\n1,2.5\n3,4\n",
           "\xEF\xBB\xBFx,wind_mw\r\n1,2.5\r\n3,4",
           "x,wind_mw\r1,2.5\r3,4\r",
           "X;Wind MW\n1;2.5\n;\n\n3;4\n",
           "x\twind_mw\n+1\t2.5\n3.\t4e0\n",
           "Readings, March\n\nsite,x,wind_mw\n\"a,\"\"b\"\"\",\"1\", 2.5 \nc,3,4,,\n",
           "Report,,\nExported,2024,\n,x,wind_mw\n0,1,2.5\n1,3,4\n",
           "{\"x\":1,\"wind_mw\":2.5}\n\n{\"wind_mw\":\"4\",\"x\":3,\"extra\":[1]}",
       }) {
    const Rows rows = read(text);
    EXPECT_THAT(rows.numbers.at("x"), ElementsAre(1, 3)) << text;
    EXPECT_THAT(rows.numbers.at("wind_mw"), ElementsAre(2.5, 4)) << text;
  }
}

TEST(Tables, MissingValuesAreNotNumbers) {
  EXPECT_THAT(read("x,wind_mw\n1,\n1,NA\n1,nan\n1,#DIV/0!\n1,-\n1\n1,inf\n").numbers.at("wind_mw"),
              testing::AllOf(testing::SizeIs(7), testing::Each(testing::IsNan())));
}

TEST(Tables, AnythingAmbiguousIsNamed) {
  EXPECT_THAT([] { read("x;wind_mw\r\n1;2\r\n\r\n1;2,5\r\n"); }, refuses("line 4: '2,5'"));
  EXPECT_THAT([] { read("x;wind_mw\n1;2,5\n"); }, refuses("--decimal-comma"));
  EXPECT_THAT(read("x;wind_mw\n1;2,5\n", {.decimal = DecimalMark::kComma}).numbers.at("wind_mw"),
              ElementsAre(2.5));
  EXPECT_THAT([] { read("x;wind_mw\n1;1.25\n", {.decimal = DecimalMark::kComma}); }, refuses("thousands"));
  constexpr const char* kPoints = "x;wind_mw\n1;1.250\n1;980\n";
  EXPECT_THAT([&] { read(kPoints); }, refuses("'1.250' may mark thousands"));
  EXPECT_THAT(read(kPoints, {.decimal = DecimalMark::kComma}).numbers.at("wind_mw"), ElementsAre(1250, 980));
  EXPECT_THAT(read(kPoints, {.decimal = DecimalMark::kPoint}).numbers.at("wind_mw"), ElementsAre(1.25, 980));
  EXPECT_THAT(read("x;wind_mw\n0.5;1.250\n1;980\n").numbers.at("wind_mw"), ElementsAre(1.25, 980));
  EXPECT_THAT([] { read("x,wind_mw\n1,2,5\n"); }, refuses("3 cells under a header of 2"));
  EXPECT_THAT([] { read("x,wind\n1,2\n"); }, refuses("no column 'wind_mw'; its columns are 'x', 'wind'"));
  EXPECT_THAT([] { read("x,X,wind_mw\n1,2,3\n"); }, refuses("2 columns named 'x'"));
  EXPECT_THAT([] { read("x,wind_mw\n1,\"2\n3,4\n"); }, refuses("line 2: a quote is never closed"));
  EXPECT_THAT([] { read(std::string_view("\xff\xfex\0,\0", 6)); }, refuses("UTF-16"));
  EXPECT_THAT([] { read("[{\"x\":1}]"); }, refuses("JSON array"));
  EXPECT_THAT([] { read("{\"x\":" + std::string(5000, '[') + std::string(5000, ']') + "}\n"); },
              refuses("nested"));
  EXPECT_THAT([] { read("x,wind_mw\n" + std::string(3'000'000, ',')); }, refuses("longer than 1 MiB"));
}

TEST(Tables, RowsSurviveTheBoundariesBetweenPieces) {
  std::string text = "x,wind_mw\n";
  for (int row = 0; row < 300'000; ++row) text += "\"" + std::to_string(row) + "\",1\r\n";
  const std::vector<double> values = read(text).numbers.at("x");
  ASSERT_EQ(values.size(), 300'000U);
  for (std::size_t row = 0; row < values.size(); ++row) ASSERT_EQ(values[row], static_cast<double>(row));
}

using Cells = std::vector<std::vector<std::string>>;

Cells split_in_pieces(std::string_view text, std::size_t size) {
  Splitter splitter(',');
  Cells rows;
  std::vector<std::string_view> cells;
  std::uint64_t line = 0;
  for (std::size_t first = 0; first < text.size() + size; first += size) {
    splitter.push(text.substr(std::min(first, text.size()), size));
    while (splitter.pull(cells, line))
      rows.emplace_back(cells.begin(), cells.end()).push_back(std::to_string(line));
  }
  return rows;
}

// In pieces of one byte, every line with a cell goes through libcsv.
TEST(Tables, TheQuickWayToCutALineAgreesWithLibcsv) {
  Random random(1);
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string text(random.below(30), ' ');
    for (char& c : text) c = std::string_view("aaab,,, \t\n\n\r\"").at(random.below(13));
    ASSERT_EQ(split_in_pieces(text, 2 + random.below(40)), split_in_pieces(text, 1)) << text;
  }
}

TEST(Dates, CommonSpellingsAgree) {
  for (const char* text :
       {"2022-01-31T13:45", "2022-01-31 13:45:00.250", "2022-01-31T13:45:00Z", "2022-01-31T13:45:00+01:00",
        "2022/01/31 13:45", "31/01/2022 13:45", "1/31/2022 1:45 PM", "31.01.22 13:45", "31 Jan 2022 13:45",
        "January 31, 2022 13:45", "44592.5729166667", "1643636700", "1643636700000"}) {
    EXPECT_EQ(format_time(parse_times({text}, {}).at(0).value()), "2022-01-31T13:45:00") << text;
  }
  EXPECT_EQ(format_time(parse_times({"20220131"}, {}).at(0).value()), "2022-01-31T00:00:00");
}

TEST(Dates, DayAndMonthAreSettledByTheColumnOrByTheUser) {
  EXPECT_EQ(format_time(parse_times({"01/02/2024", "01/13/2024"}, {}).at(0).value()), "2024-01-02T00:00:00");
  EXPECT_EQ(format_time(parse_times({"01/02/2024"}, DateOrder::kDayFirst).at(0).value()),
            "2024-02-01T00:00:00");
  EXPECT_THAT([] { parse_times({"01/02/2024"}, {}); }, refuses("--date-order"));
  EXPECT_THAT([] { parse_times({"2024-01-01", "2024-02-30"}, {}); }, refuses("row 2"));
}

TEST(Dates, PeriodsFollowTheCalendar) {
  const std::int64_t thursday = parse_times({"2024-02-29T13:45"}, {}).at(0).value();
  EXPECT_EQ(format_time(Period("month").start_of(thursday)), "2024-02-01T00:00:00");
  EXPECT_EQ(format_time(Period("week").start_of(thursday)), "2024-02-26T00:00:00");
  EXPECT_EQ(format_time(Period("6h").start_of(thursday)), "2024-02-29T12:00:00");
}

}  // namespace
}  // namespace hearsay
