"""StatsD and OTLP, from real clients and from raw bytes."""

import gzip
import http.client
import json
import signal
import socket
import subprocess
import time

import numpy as np
import pytest

import oracle
from agents import ROOT, eventually, memory_mib, udp_to

STATSD = ("--statsd", "127.0.0.1:0")
LATENCIES = np.round(np.random.default_rng(4).lognormal(4, 1, 2000), 3)


def client(script, *words, sends):
    subprocess.run(["node", ROOT / "tests" / "clients" / script, *words], input=json.dumps(sends), text=True,
                   check=True, timeout=60)


def send(agent, *datagrams):
    with udp_to(agent.statsd) as udp:
        for datagram in datagrams:
            udp.send(datagram if isinstance(datagram, bytes) else datagram.encode())
    agent.get("/healthz")


def post(agent, body, headers=()):
    connection = http.client.HTTPConnection(agent.http)
    connection.request("POST", "/v1/metrics", body, {"Content-Type": "application/json", **dict(headers)})
    response = connection.getresponse()
    return response.status, response.getheader("Content-Type"), response.read()


def export(*metrics):
    return json.dumps({"resourceMetrics": [{"scopeMetrics": [{"metrics": list(metrics)}]}]})


def total(value, start, at, temporality=2, name="requests"):
    point = {"asInt": str(value), "startTimeUnixNano": str(start), "timeUnixNano": str(at)}
    return {"name": name, "sum": {"aggregationTemporality": temporality, "isMonotonic": True, "dataPoints": [point]}}


def histogram(counts, bounds=(100, 250, 500), **more):
    point = {"count": sum(counts), "bucketCounts": counts, "explicitBounds": bounds, "timeUnixNano": time.time_ns()}
    return {"name": "latency", "histogram": {"aggregationTemporality": 1, "dataPoints": [{**point, **more}]}}


def value(agent, watch):
    return agent.ask("watch", "show", watch)["value"]


def test_hot_shots_feeds_quantiles_and_watches(fleet):
    agents = fleet.start(2, *STATSD)
    agents[0].ask("watch", "add", "requests", 'sum(api.requests{region="eu"}) > 1999', "--for", "0s")
    for agent, values in zip(agents, np.split(LATENCIES, 2)):
        client("statsd.js", agent.statsd, sends=values.tolist())
    fleet.await_state("firing")
    assert value(agents[1], "requests") == 2000
    for stream, where in {"api.latency": "env=test", "api.size": "canary=true", "api.wait": "node!=x"}.items():
        oracle.check_quantiles(agents[0].ask("quantile", stream, "--where", where), LATENCIES)
    europe, america = agents[1].ask("quantile", "api.latency", "--by", "region")["groups"]
    oracle.check_quantiles(europe, LATENCIES[::2])
    oracle.check_quantiles(america, LATENCIES[1::2])
    sampled = agents[0].ask("quantile", "api.sampled")["count"]
    assert sampled % 4 == 0 and 1500 < sampled < 2500
    assert agents[0].ask("quantile", "power")["min"] == -4
    assert not any(agents[0].ask("status")["rejected"].values())


@pytest.mark.parametrize("encoding", ["protobuf", "json"])
@pytest.mark.parametrize("compression, temporality", [("gzip", "delta"), ("none", "cumulative")])
def test_the_opentelemetry_sdk_feeds_quantiles_and_watches(fleet, encoding, compression, temporality):
    agent, = fleet.start(1)
    for name, rule in {"sum": "sum(requests) > 1", "mean": "mean(explicit) > 1", "count": "count(coarse) > 1"}.items():
        agent.ask("watch", "add", name, rule)
    # The range grows from batch to batch, so cumulative exponential histograms change their scale.
    values = LATENCIES[np.argsort(np.abs(np.log(LATENCIES) - 4))]
    values[-2:] = 0
    client("otel.js", agent.http, encoding, compression, temporality, sends=[b.tolist() for b in np.split(values, 4)])

    assert (value(agent, "sum"), value(agent, "count")) == (6000, 2000)
    assert value(agent, "mean") == pytest.approx(values.mean(), rel=1e-12)
    oracle.check_quantiles(agent.ask("quantile", "fine", "--where", "service.name=checkout"), values)
    oracle.check_quantiles(agent.ask("quantile", "coarse", "--where", "shard=1"), values[1::2], within=0.05)
    explicit = agent.ask("quantile", "explicit", 0.5, 0.95)
    oracle.check_quantiles(explicit, values, within=1)
    assert explicit["quantiles"][1]["low"] == 250 and explicit["quantiles"][1]["high"] == 500
    assert agent.ask("quantile", "level")["min"] == -28


def test_bad_lines_are_counted_by_reason_and_their_neighbours_kept(fleet):
    agent, = fleet.start(1, *STATSD)
    send(agent, b":1|c\nt:1|ms|\nt:1 2 3|ms\nt:5|ms\nt:1|ms|#k:\xff\n\xff:1|c\nt:1|ms|@0\nt:nan|ms\nt:9:x|ms\nt:1|s\nt",
         "t:6:7|d|#url:http://a:80|c:ci-0123|T1700000000|e:new\r\n\n_e{1,1}:a|b\n_sc|up|0")
    oracle.check_quantiles(agent.ask("quantile", "t"), np.array([5, 6, 7]))
    assert agent.ask("quantile", "t", "--where", "url=http://a:80")["count"] == 2
    rejected = {reason: count for reason, count in agent.ask("status")["rejected"].items() if count}
    assert rejected == {"statsd_" + reason: count for reason, count in dict(
        no_name=1, empty_field=1, bad_value=3, bad_tag=1, bad_name=1, bad_rate=1, set=1, no_type=1).items()}
    assert [stream["name"] for stream in agent.ask("streams")["streams"]] == ["t"]
    assert r"'t:1|ms|#k:\xff'" in agent.log()


def test_every_node_settles_a_clash_of_types_the_same_way(fleet):
    agents = fleet.start(3, *STATSD)
    send(agents[0], "db:1|c\ndb_count:1|c")
    send(agents[1], "db:40|ms\ndb:2|c")
    for agent in agents:
        answer = agent.ask("quantile", "db")
        assert (answer["count"], answer["min"]) == (1, 40) and "another type" in answer["warnings"][0]
        assert agent.ask("quantile", "db", "--where", "metric_type=counter")["count"] == 2


def test_a_flood_of_unique_tags_levels_off_and_still_counts(fleet):
    agent, = fleet.start(1, *STATSD)
    memory = []
    for wave in range(4):
        for first in range(wave * 60_000, (wave + 1) * 60_000, 1000):
            send(agent, "\n".join(f"flood:{n % 100}|ms|#request:{n}" for n in range(first, first + 1000)))
        memory.append(memory_mib(agent.process.pid))
    assert memory[-1] < memory[0] + 5 < 60
    send(agent, "other:1|ms|#kept:yes")
    assert agent.ask("quantile", "other", "--where", "kept=yes")["count"] == 1
    answer = agent.ask("quantile", "flood", "--by", "request")
    assert (answer["count"], answer["overflow"], len(answer["groups"])) == (240_000, 230_000, 257)
    assert agent.ask("streams", "fl")["streams"][0]["overflow"] and "too_many_series" in agent.log()


@pytest.mark.parametrize("dialect, least, rejected", [("dogstatsd", -4, 1), ("statsd", -12, 0)])
def test_the_dialect_decides_what_a_signed_gauge_means(fleet, dialect, least, rejected):
    agent, = fleet.start(1, *STATSD, "--statsd-dialect", dialect)
    send(agent, "power:-4|g|#a:1,b:2", "power:-4|g|#b:2,a:1", "power:-4|g|#a:1,b:2", "power:+1|g|#a:1,b:2")
    assert agent.ask("quantile", "power")["min"] == least
    assert agent.ask("status")["rejected"].get("statsd_gauge_change", 0) == rejected


def test_sample_rates_weigh_quantiles_and_watches(fleet):
    agent, = fleet.start(1, *STATSD)
    agent.ask("watch", "add", "slow", "p90(t) > 500", "--for", "0s")
    send(agent, "t:10|ms\n" * 99 + "t:900|ms|@0.01")
    answer = agent.ask("quantile", "t", 0.9)
    assert (answer["count"], answer["quantiles"][0]["value"], value(agent, "slow")) == (199, 900, 900)
    fleet.await_state("firing")


def test_kernel_drops_are_reported(fleet):
    agent, = fleet.start(1, *STATSD)
    agent.process.send_signal(signal.SIGSTOP)
    with udp_to(agent.statsd) as udp:
        for _ in range(30_000):
            udp.send(b"t:1|ms|c:" + b"0" * 1000)
    agent.process.send_signal(signal.SIGCONT)
    answer = agent.ask("quantile", "t")
    assert answer["count"] + agent.ask("status")["rejected"]["statsd_kernel_drops"] == 30_000
    assert "the kernel dropped" in answer["warnings"][0] and "kernel_drops" in agent.log()


def test_running_totals_give_no_spike_and_no_blackout(fleet):
    agent, = fleet.start(1)
    agent.ask("watch", "add", "sum", "sum(requests) > 1000")
    now, second = time.time_ns(), 10**9
    old, new = now - 86_400 * second, now + 20 * second
    steps = [(total(5_000_000, old, now), None), (total(5_000_002, old, now + 10 * second), 2),
             (total(3, new, now + 30 * second), 5), (total(8, new, now + 40 * second), 10),
             # Sent again, sent late, and from another process with the same attributes.
             (total(8, new, now + 40 * second), 10), (total(3, new, now + 30 * second), 10),
             (total(5_000_003, old, now + 41 * second), 11), (total(9, new, now + 50 * second), 12),
             (total(4, now, now + second, temporality=1), 16), (total(4, now, now + second, temporality=1), 16),
             # The client's clock leaps two centuries ahead, and is put right.
             (total(10, new, now + 200 * 365 * 86_400 * second), 17), (total(12, new, now + 55 * second), 19)]
    for metric, expected in steps:
        assert post(agent, export(metric))[0] == 200
        assert value(agent, "sum") == expected
    assert agent.ask("status")["rejected"]["otlp_timestamp"] == 1
    # A series that is new in a sender that we know has had all its events since the last export.
    post(agent, export(total(1, old, now + 60 * second, name="errors")))
    assert agent.ask("quantile", "errors")["max"] == 1


def test_half_an_update_is_never_seen(fleet):
    agent, = fleet.start(1)
    post(agent, export(histogram([10, 0, 0, 0], min=1, max=90)))
    before = agent.ask("quantile", "latency")["quantiles"]
    body = export(histogram([0, 0, 0, 5], min=600, max=700), histogram([900, 0, 0, 0])).encode()
    host, port = agent.http.split(":")
    with socket.create_connection((host, int(port))) as slow:
        slow.sendall(b"POST /v1/metrics HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
                     b"Content-Length: %d\r\n\r\n%s" % (len(body), body[:-60]))
        assert post(agent, body[:-60])[0] == 400
        assert agent.ask("quantile", "latency")["quantiles"] == before
        slow.sendall(body[-60:])
        assert b" 200 " in slow.recv(100)
    assert agent.ask("quantile", "latency")["count"] == 915


def test_a_watch_that_buckets_cannot_decide_is_unknown(fleet):
    agents = fleet.start(2)
    rules = {"inside": "p99(latency) > 300", "above": "p99(latency) > 500", "below": "p99(latency) > 250",
             "spread": "stddev(latency) > 1"}
    for name, rule in rules.items():
        agents[0].ask("watch", "add", name, rule, "--for", "0s")
    post(agents[1], export(histogram([50, 40, 10, 0], sum=12_000)))
    fleet.await_states({"inside": "unknown", "above": "ok", "below": "firing", "spread": "unknown"})
    assert "bucket" in agents[0].ask("watch", "show", "inside")["reason"]
    assert "histogram" in agents[0].ask("watch", "show", "spread")["skip_reason"]
    post(agents[0], export(histogram([0, 0, 0, 50])))
    fleet.await_states({"inside": "firing", "above": "firing", "below": "firing", "spread": "unknown"}, within=10)
    unbounded = agents[0].ask("quantile", "latency", 0.99)
    assert unbounded["quantiles"][0] == {"q": 0.99, "value": 500, "low": 500, "high": None}
    assert sum(each["count"] for each in agents[0].ask("histogram", "latency")["bins"]) == 150


def test_otlp_replies_as_its_specification_says(fleet):
    agent, = fleet.start(1)
    protobuf = {"Content-Type": "application/x-protobuf"}
    assert post(agent, b"", protobuf) == (200, "application/x-protobuf", b"")
    assert post(agent, "{}")[2].strip() == b"{}"
    status, kind, body = post(agent, b"\x0a\xff\x01", protobuf)
    assert (status, kind, body[:3]) == (400, "application/x-protobuf", b"\x08\x03\x12")
    assert post(agent, "x", {"Content-Type": "text/plain"})[0] == 415
    assert post(agent, gzip.compress(b" " * 20_000_000), {"Content-Encoding": "gzip"})[0] == 413
    assert post(agent, "[" * 100_000)[0] == 400
    assert b"wrong type" in post(agent, '{"resourceMetrics": 5}')[2]

    summary = {"name": "old", "summary": {"dataPoints": [{"count": 1}]}}
    status, _, body = post(agent, export(summary, histogram([1, 2]), histogram([1, 0, 0, 0])))
    assert (status, json.loads(body)["partialSuccess"]["rejectedDataPoints"]) == (200, "2")
    eventually(lambda: agent.ask("status")["rejected"]["otlp_bad_buckets"] == 1, 1)
    assert agent.ask("quantile", "latency")["count"] == 1
