// usage: node otel.js HOST:PORT protobuf|json none|gzip delta|cumulative < batches.json
// Exports once after each batch of values.
"use strict";
const { resourceFromAttributes } = require("@opentelemetry/resources");
const sdk = require("@opentelemetry/sdk-metrics");
const json = require("@opentelemetry/exporter-metrics-otlp-http");
const protobuf = require("@opentelemetry/exporter-metrics-otlp-proto");
const { diag, DiagLogLevel } = require("@opentelemetry/api");

const [address, encoding, compression, temporality] = process.argv.slice(2);
const fail = (...message) => {
  console.error(...message);
  process.exitCode = 1;
};
diag.setLogger({ error: fail, warn: fail }, DiagLogLevel.WARN);

const exporter = new (encoding === "json" ? json : protobuf).OTLPMetricExporter({
  url: `http://${address}/v1/metrics`,
  compression,
  temporalityPreference: json.AggregationTemporalityPreference[temporality.toUpperCase()],
});
const exponential = (instrumentName, maxSize) => ({
  instrumentName,
  aggregation: { type: sdk.AggregationType.EXPONENTIAL_HISTOGRAM, options: { maxSize } },
});
const provider = new sdk.MeterProvider({
  resource: resourceFromAttributes({ "service.name": "checkout" }),
  readers: [new sdk.PeriodicExportingMetricReader({ exporter })],
  views: [exponential("coarse", 160), exponential("fine", 2000)],
});

async function main() {
  const meter = provider.getMeter("test");
  const histograms = ["explicit", "coarse", "fine"].map((name) => meter.createHistogram(name));
  const requests = meter.createCounter("requests");
  const level = meter.createUpDownCounter("level");
  for (const batch of JSON.parse(require("fs").readFileSync(0, "utf8"))) {
    batch.forEach((value, place) => {
      histograms.forEach((histogram) => histogram.record(value, { shard: place % 2 }));
      requests.add(3);
    });
    level.add(-7);
    await provider.forceFlush();
  }
  await provider.shutdown();
}
main().catch(fail);
