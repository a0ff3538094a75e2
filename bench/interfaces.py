"""The same work through each way in, and what ten times as much of it costs."""

import concurrent.futures
import functools
import http.client
import json
import statistics
import time
from collections.abc import Callable

import numpy as np

from agents import Agent, Fleet, ask, cpu_seconds, udp_to
from common import new_fleet, print_table, run_program, seconds_for, table_text

ROWS = "/v1/streams/s/rows"
COMMANDS = {
    "status": "status", "members": "members", "events": "events", "streams": "streams", "keys list": "keys",
    "watch list": "watches", "watch show w": "watches/w", "quantile s": "streams/s/quantiles",
    "histogram s": "streams/s/histogram", "lookup k": "lookup?key=k", "lifetimes": "lifetimes", "sites": "sites",
    "nearest": "nearest", "rtt n1": "rtt?node=n1", "place --replicas 3": "placement?replicas=3",
    "watch add x{n} mean(t)>1": None, "watch rm x{n}": None, "watch refit model": None, "send s -": None}


def request(agent: Agent, method: str, path: str, body: str) -> None:
    connection = http.client.HTTPConnection(agent.http)
    connection.request(method, path, body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    assert response.status == 200, response.read()


def rows_of(count: int, features: int = 3) -> str:
    values = np.random.default_rng().gamma(2, 40, (count, features + 1))
    return table_text([*(f"c{n}" for n in range(features)), "value"], values, 3)


def formula(features: int) -> str:
    return "value ~ " + " + ".join(f"c{n}" for n in range(features))


def export_of(count: int, series: int = 50) -> str:
    points = [{"asDouble": value, "attributes": [{"key": "route", "value": {"stringValue": f"r{n % series}"}}]}
              for n, value in enumerate(np.random.default_rng().gamma(2, 40, count).round(3))]
    metric = {"name": "s", "gauge": {"dataPoints": points}}
    return json.dumps({"resourceMetrics": [{"scopeMetrics": [{"metrics": [metric]}]}]})


def commands() -> None:
    """milliseconds for each client command on a quiet fleet of real agents, as the median of 15"""
    lines: dict[str, list[object]] = {command: [command.replace("{n}", "")] for command in COMMANDS}
    for size in 3, 32:
        with new_fleet() as fleet:
            agents = fleet.start(size)
            agents[0].ask("watch", "add", "w", "p99(s) > 1000")
            agents[0].ask("watch", "add", "model", f"r2(fitted, {formula(3)}) < -1")
            for agent in agents:
                agent.ask("send", "s", "-", stdin=rows_of(10_000, 0))
                agent.ask("send", "fitted", "-", stdin=rows_of(1000))
            time.sleep(5)
            asked = [agents[n % size] for n in range(15)]
            for command, path in COMMANDS.items():
                calls = [functools.partial(agent.ask, *command.format(n=n).split(), stdin="value\n1\n")
                         for n, agent in enumerate(asked)]
                gets = [functools.partial(agent.get, f"/v1/{path}") for agent in asked if path]
                lines[command] += [1000 * statistics.median(seconds_for(call)[0] for call in way) if way else "-"
                                   for way in (calls, gets)]
    print_table([["COMMAND", "3 AGENTS, CLI", "HTTP", "32 AGENTS, CLI", "HTTP"], *lines.values()])


def by_statsd(agent: Agent, count: int) -> float:
    """The agent's CPU time, since the sender is slower."""
    lines = [f"s:{value:.3f}|ms\n" for value in np.random.default_rng().gamma(2, 40, count)]
    before = cpu_seconds(agent.process.pid)
    with udp_to(agent.statsd) as udp:
        for first in range(0, count, 4000):
            udp.send("".join(lines[first:first + 4000]).encode())
            agent.get("/healthz")
    return cpu_seconds(agent.process.pid) - before


def ingest() -> None:
    """millions of rows a second into a watched stream"""
    lines: list[list[object]] = [["RULE", "COLUMNS", "ROWS", "SEND", "HTTP", "OTLP", "STATSD", "LIBRARY", "ONE BY ONE"]]
    for rule, features in [("p99(s) > 300", 0), ("mean(s) > 99", 0), ("stddev(s) > 99", 0), ("ratio(s, s) > 2", 0),
                           (f"r2(s, {formula(3)}) < 0.5", 3), (f"rmse(s, {formula(9)}) > 99", 9)]:
        for count in 10_000, 2_000_000:
            with new_fleet() as fleet:
                agent, = fleet.start(1, "--statsd", "127.0.0.1:0")
                agent.ask("watch", "add", "w", rule)
                file = fleet.folder / "rows.csv"
                file.write_text(rows_of(count, features))
                # As much as one request takes.
                posted, points = min(count, 1_800_000 // (features + 1)), min(count, 100_000)
                works = [(count, functools.partial(agent.ask, "send", "s", file)),
                         (posted, functools.partial(request, agent, "POST", ROWS, rows_of(posted, features))),
                         (points, functools.partial(request, agent, "POST", "/v1/metrics", export_of(points)))]
                rates = [size / min(seconds_for(work, 3)) / 1e6 for size, work in works[:2 if features else 3]]
                metrics: list[object] = ["-", "-"] if features else [count / by_statsd(agent, count) / 1e6]
                lines.append([rule.split("(")[0], features + 1, count, *rates, *metrics,
                              *(count / run_program("bench_rows", count, features, rule, *way) / 1e6
                                for way in (("batches",), ()))])
    print_table(lines)


def bystanders() -> None:
    """milliseconds that /healthz takes while the same agent does heavy work"""
    lines: list[list[object]] = [["MEANWHILE", "ITS MS", "MEDIAN", "WORST"]]
    with new_fleet() as fleet, concurrent.futures.ThreadPoolExecutor() as pool:
        agent, = fleet.start(1)
        for number in range(10):
            agent.ask("watch", "add", f"w{number}", f"p9{number}(s) > 300")
        rows, export = rows_of(1_800_000, 0), export_of(100_000, 10_000)
        for name, works in {
            "nothing": [functools.partial(time.sleep, 1)],
            "eight uploads of 13 MB": [functools.partial(request, agent, "POST", ROWS, rows)] * 8,
            "OTLP, 100,000 points in 10,000 series": [functools.partial(request, agent, "POST", "/v1/metrics", export)],
            "a quantile of those series": [functools.partial(agent.get, "/v1/streams/s/quantiles?where=route!=x")],
        }.items():
            began, running = time.perf_counter(), [pool.submit(work) for work in works]
            waits: list[float] = []
            while not waits or not all(work.done() for work in running):
                waits += seconds_for(functools.partial(agent.get, "/healthz"))
            assert not any(work.exception() for work in running)
            lines.append([name, round(1000 * (time.perf_counter() - began)), 1000 * statistics.median(waits),
                          1000 * max(waits)])
    print_table(lines)


def on_a_file(make: Callable[[int], str], *words: object) -> Callable[[Fleet, int], float]:
    def work(fleet: Fleet, size: int) -> float:
        file = fleet.folder / "table.csv"
        file.write_text(make(size))
        return min(seconds_for(functools.partial(ask, *(file if word == "FILE" else word for word in words)), 2))

    return work


def add_watches(fleet: Fleet, count: int) -> float:
    agent = fleet.start(2)[0]
    body = '{"rule": "mean(s) > 1"}'
    return sum(seconds_for(functools.partial(request, agent, "PUT", f"/v1/watches/{n}", body))[0] for n in range(count))


def fill(kind: str, fleet: Fleet, count: int) -> float:
    """The CPU of three agents, over 15 exports of so many groups or series."""
    agents = fleet.start(3)
    agents[0].ask("watch", "add", "w", "p99(s) > 300", *(["--by", "route"] if kind == "groups" else []))
    export = export_of(20 * count if kind == "groups" else count, count)
    before = sum(cpu_seconds(agent.process.pid) for agent in agents)
    for turn in range(15):
        request(agents[turn % 3], "POST", "/v1/metrics", export)
        agents[0].get("/v1/streams/s/quantiles")
        time.sleep(0.3)
    return sum(cpu_seconds(agent.process.pid) for agent in agents) - before


def growth() -> None:
    """what ten times the input costs"""
    def timed_rows(count: int) -> str:
        values = np.column_stack([1.7e9 + np.arange(count) * 60, np.random.default_rng().gamma(2, 40, count)])
        return table_text(["time", "value"], values, 2)

    def wide(count: int) -> str:
        return rows_of(2000, count - 1)

    clusters = ["fit", "clusters", "FILE", "--columns", "c0,value", "-k", 8]
    lines: list[list[object]] = [["WORK", "SIZE", "MS", "TEN TIMES AS MUCH", "RATIO"]]
    works: list[tuple[str, int, Callable[[Fleet, int], float]]] = [
        ("fit regression, rows", 200_000, on_a_file(rows_of, "fit", "regression", "FILE", formula(3))),
        ("fit quantiles, rows", 200_000, on_a_file(rows_of, "fit", "quantiles", "FILE")),
        ("the same, qdigest", 200_000, on_a_file(rows_of, "fit", "quantiles", "FILE", "--sketch", "qdigest")),
        ("fit quantiles, columns", 400, on_a_file(wide, "fit", "quantiles", "FILE")),
        ("fit weibull, rows", 200_000, on_a_file(rows_of, "fit", "weibull", "FILE", "--duration", "value")),
        *((f"fit clusters, rows, {method}", 30_000, on_a_file(rows_of, *clusters, "--method", method))
          for method in ("two-stage", "agglomerative", "balanced", "kmeans")),
        ("replay, rows", 50_000, on_a_file(timed_rows, "replay", "FILE", "p99(s) > 300", "--time", "time",
                                           "--every", "day", "--nodes", 10)),
        ("adding watches", 100, add_watches),
        ("groups of a watch", 25, functools.partial(fill, "groups")),
        ("series", 1000, functools.partial(fill, "series")),
    ]
    for name, size, work in works:
        times = []
        for scale in 1, 10:
            with new_fleet() as fleet:
                times.append(work(fleet, scale * size))
        lines.append([name, size, *(round(1000 * each) for each in times), times[1] / times[0]])
    print_table(lines)
