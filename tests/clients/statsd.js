// usage: node statsd.js HOST:PORT < values.json
"use strict";
const { StatsD } = require("hot-shots");

const [host, port] = process.argv[2].split(":");
const client = new StatsD({ host, port: Number(port), maxBufferSize: 1400, globalTags: { env: "test" } });
JSON.parse(require("fs").readFileSync(0, "utf8")).forEach((value, place) => {
  const tags = { region: place % 2 ? "us" : "eu" };
  client.timing("api.latency", value, tags);
  client.histogram("api.size", value, ["canary"]);
  client.distribution("api.wait", value);
  client.increment("api.requests", 2, tags);
  client.timing("api.sampled", value, 0.25);
});
client.gauge("power", -4);
client.event("deployed", "version 2");
client.check("api.up", client.CHECKS.OK);
client.close((error) => process.exit(error ? 1 : 0));
