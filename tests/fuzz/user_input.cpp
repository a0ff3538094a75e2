// What users and their programs send.
#include <protozero/pbf_writer.hpp>

#include "fuzz/targets.hpp"
#include "ingest/otlp_receiver.hpp"
#include "ingest/statsd.hpp"
#include "table/dates.hpp"
#include "table/other_columns.hpp"

namespace hearsay::fuzz {
namespace {

using Examples = std::vector<std::string>;

void run_rule(std::string_view text) {
  const WatchSpec spec{.rule = std::string(text), .window = 1s};
  const Rule rule = spec.compile();
  Rows rows{.size = 5};
  for (const Source& source : rule.sources) {
    for (const std::string& column : source.columns) rows.numbers[column] = {0, -3, 1e50, 1e-300, 7};
  }
  sim::Simulation simulation(1);
  simulation.start(simulation.add({}, {}));
  std::optional<LinearModel> model;
  if (rule.formula) model = {.slopes = std::vector<double>(rule.formula->features.size(), 1)};
  sim::add_watch(simulation, 0, "w", spec, model);
  simulation.call(0, [&](Node& node) { node.intake().ingest(rule.sources.front().stream, rows); });
  require(sim::show_watch(simulation, 0, "w").overall.reading.tally.rows <= 2 * rows.size,
          "rows have appeared");
}

void run_statsd(std::string_view lines) {
  SmallFleet fleet(1);
  ingest::StatsdReader reader(lines.size() % 2 == 0 ? ingest::Dialect::kStatsd : ingest::Dialect::kDogStatsd);
  fleet.simulation.call(0, [&](Node& node) { reader.read(lines, node.intake()); });
  fleet.question();
}

void run_otlp(std::string_view body) {
  ingest::Export request;
  const auto open =
      body.starts_with('{') ? ingest::OtlpMessage::open_json : ingest::OtlpMessage::open_protobuf;
  open(body, [&](const ingest::OtlpMessage& message) { request.points = read_points(message); });
  if (request.points.empty()) return;
  SmallFleet fleet(1);
  ingest::OtlpReceiver receiver(0);
  fleet.simulation.call(0, [&](Node& node) {
    require(receiver.receive(request, request.points.size(), fleet.simulation.now(), node.intake()),
            "points are left");
  });
  fleet.question();
}

std::string otlp_in_json(const std::string& metric) {
  return R"({"resourceMetrics":[{"resource":{"attributes":[{"key":"zone","value":{"stringValue":"a"}}]},)"
         R"("scopeMetrics":[{"scope":{"name":"x"},"metrics":[{"name":"s",)" +
         metric + "}]}]}]}";
}

// Two cumulative points of the metric whose data has this field number.
std::string otlp_in_protobuf(std::uint32_t form) {
  using Writer = protozero::pbf_writer;
  std::string bytes;
  {
    Writer request(bytes);
    Writer resource(request, 1);
    Writer scope(resource, 2);
    Writer metric(scope, 2);
    metric.add_string(1, "s");
    Writer data(metric, form);
    data.add_enum(2, 2);
    for (const std::uint64_t count : {1, 4}) {
      Writer point(data, 1);
      point.add_fixed64(2, 1);
      point.add_fixed64(3, count);
      point.add_fixed64(4, 2 * count);
      const std::array counts{count, count};
      const std::array bounds{5.0};
      if (form == 9) {
        point.add_packed_fixed64(6, counts.begin(), counts.end());
        point.add_packed_double(7, bounds.begin(), bounds.end());
      } else if (form == 10) {
        point.add_sint32(6, 3);
        Writer(point, 8).add_packed_uint64(2, counts.begin(), counts.end());
      }
    }
  }
  return bytes;
}

Examples otlp_examples() {
  return {
      otlp_in_protobuf(5),
      otlp_in_protobuf(7),
      otlp_in_protobuf(9),
      otlp_in_protobuf(10),
      otlp_in_json(
          R"("gauge":{"dataPoints":[{"asDouble":1.5,"attributes":[{"key":"k","value":{"intValue":"3"}}]}]})"),
      otlp_in_json(
          R"("sum":{"aggregationTemporality":2,"isMonotonic":true,"dataPoints":[{"asInt":"3",)"
          R"("startTimeUnixNano":"1","timeUnixNano":"2"},{"asInt":"8","startTimeUnixNano":"1","timeUnixNano":"9"}]})"),
      otlp_in_json(
          R"("histogram":{"aggregationTemporality":1,"dataPoints":[{"count":"3","sum":9,"min":1,"max":7,)"
          R"("bucketCounts":["1","2"],"explicitBounds":[5]}]})"),
      otlp_in_json(
          R"("exponentialHistogram":{"aggregationTemporality":1,"dataPoints":[{"count":"4","scale":2,)"
          R"("zeroCount":"1","zeroThreshold":0.1,"positive":{"offset":-3,"bucketCounts":["2"]},"negative":{"bucketCounts":[1]}}]})")};
}

void run_table(std::string_view text) {
  Table table(Input::of(text, "f"), {.decimal = static_cast<DecimalMark>(text.size() % 3),
                                     .encoding = text.starts_with('\xff') ? "utf-16" : "",
                                     .wanted = {"x", "time"}});
  const Selection selection{.numbers = {"x"}, .labels = {"time"}};
  OtherColumns others(table, selection);
  Rows rows = table.read(selection, text.size(), [&] { others.read_row(); });
  others.move_to(rows);
  for (const auto& [name, column] : rows.numbers) require(column.size() == rows.size, "a column is ragged");
  for (const auto& time : parse_times(rows.labels.at("time"), std::nullopt)) {
    if (time) require(Period("month").start_of(*time) <= *time, "a month starts late");
  }
}

}  // namespace

Target rule() {
  return {"rule",
          [] {
            return Examples{R"(r2(a{k="v", j!=w}, log(`y z`) ~ a + I(b^2) + sqrt(c)^-1.5 - 1) < 0.5)",
                            "rmse(a, y, guess) > 3",
                            "p99.9(a.b, x) > 3e2",
                            "ratio(a{k=v}, b) < .1",
                            "count(a) < 1",
                            "stddev(a) > 1",
                            "mean(a) > 1",
                            "sum(a) > 1"};
          },
          run_rule};
}

Target statsd() {
  return {"statsd",
          [] {
            return Examples{"s:1.5:7|ms|@0.1|#zone:a,bare|c:id\ns:-4|g\ns:+2|g\r\nt:3|c",
                            "s:9|d\n_e{1,1}:a|b\ns:1|s"};
          },
          run_statsd};
}

Target otlp() { return {"otlp", otlp_examples, run_otlp}; }

Target table() {
  return {"table",
          [] {
            return Examples{
                "Title\n\ntime;X;y\r\n31/01/2022 "
                "13:45;1.250,5;\"a\"\"b\"\n2022-01-31T01:02:03Z;2;NA\nTotal;1252,5;",
                "time,x,y\n44592.5,\"1,250.5\",3\n1643636700,2,4\n",
                R"({"time":"1 Jan 2022","x":1,"y":[2]})"};
          },
          run_table};
}

}  // namespace hearsay::fuzz
