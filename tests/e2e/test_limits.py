"""Each row of docs/limits.md that a user can reach, from both sides, with little memory and time to do it in."""

import concurrent.futures
import gzip
import http.client
import json
import socket
import time

import pytest

from agents import eventually, memory_mib, run, udp_to

MIB = 1 << 20
CAPPED = ["timeout", "20", "prlimit", f"--data={128 * MIB}"]
ROWS = "/v1/streams/s/rows"


@pytest.fixture
def agent(fleet):
    return fleet.add("--statsd", "127.0.0.1:0", prefix=["prlimit", f"--data={768 * MIB}"]).start()


def request(agent, method, path, body=None, headers=None):
    connection = http.client.HTTPConnection(agent.http, timeout=60)
    connection.request(method, path, body, {"Content-Type": "application/json", **(headers or {})})
    response = connection.getresponse()
    return response.status, response.read().decode()


def connect(stack, agent, sends=b""):
    host, port = agent.http.split(":")
    connection = stack.enter_context(socket.create_connection((host, int(port)), timeout=20))
    connection.sendall(sends)
    return connection


def columns(count):
    return ",".join(f"c{n}" for n in range(count)) + "\n" + ("1," * count)[:-1] + "\n"


def formula(features):
    return "y ~ " + " + ".join(f"c{n}" for n in range(features))


def export(points):
    metric = {"name": "g", "gauge": {"dataPoints": [{"asDouble": 1}] * points}}
    return json.dumps({"resourceMetrics": [{"scopeMetrics": [{"metrics": [metric]}]}]})


QUANTILES = ["fit", "quantiles", "-", "--column", "c0"]
PAST_A_LIMIT = {
    "1 MiB": (QUANTILES, "c0\n" + "1" * (200 * MIB)),
    "never closed": (QUANTILES, 'c0\n"' + "1\n" * (20 * MIB)),
    "line is longer": (QUANTILES, '{"c0":1}\n{"c0":"' + "1" * (200 * MIB)),
    "4096 columns": (QUANTILES, columns(4097)),
    "4096 keys": (QUANTILES, "".join(f'{{"c{n}":1}}\n' for n in range(4097))),
    "32 deep": (QUANTILES, '{"c0":' + "[" * 400_000 + "]" * 400_000 + "}\n"),
    "200 features": (["fit", "regression", "-", formula(201)], "y," + columns(201)),
    "1000": ([*QUANTILES, "--bins", 1001], "c0\n1\n"),
    "10000": (["replay", "-", "mean(s) > 1", "--time", "t", "--every", "day", "--nodes", 10_001], "t,value\n1,1\n"),
    "100000": (["replay", "-", "mean(s) > 1", "--time", "t", "--every", "1s", "--nodes", 1],
               "t,value\n" + "".join(f"{10**9 + n},1\n" for n in range(100_001))),
    "larger than 1 MiB": (["check-config", "-"], "#" * (200 * MIB)),
    "object with more than": (["check-config", "-"], "".join(f"k{n}=1\n" for n in range(100_000))),
    "nest": (["check-config", "-"], "a = " + "[" * 100_000),
}


@pytest.mark.parametrize("complaint", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_by_name(complaint):
    words, text = PAST_A_LIMIT[complaint]
    done = run(*words, stdin=text, prefix=CAPPED)
    assert (done.returncode, done.stdout) == (2, "") and complaint in done.stderr and len(done.stderr) < 500


def test_a_file_at_the_limits_is_read(tmp_path):
    (tmp_path / "blank.gz").write_bytes(gzip.compress(b"c0\n1\n" + b"\n" * (150 * MIB), 1))
    for words, text in [(QUANTILES, columns(4096)), (QUANTILES, "c0,note\n1," + "x" * (MIB - 9) + "\n"),
                        (QUANTILES, '{"c0":1,"a":' + "[" * 30 + "]" * 30 + "}\n"),
                        (["fit", "quantiles", tmp_path / "blank.gz"], "")]:
        assert json.loads(run(*words, "--json", stdin=text, prefix=CAPPED).stdout)["count"] == 1


def test_a_request_past_a_limit_is_refused_by_name_and_changes_nothing(agent):
    def watch(**fields):
        return "PUT", "/v1/watches/w", json.dumps(fields)

    zipped = {"Content-Encoding": "gzip"}
    for status, complaint, asked in [
        (413, "16 MiB", ("POST", ROWS, b"1" * (17 * MIB))),
        (413, "16 MiB", ("POST", ROWS, iter([b"1" * MIB] * 17))),
        (413, "16 MiB", ("POST", ROWS, gzip.compress(bytes(64 * MIB)) * 100, zipped)),
        (413, "16 MiB", ("POST", "/v1/metrics", gzip.compress(bytes(64 * MIB)) * 100, zipped)),
        (413, "in parts", ("POST", ROWS, columns(4000) + "1\n" * 5000)),
        (413, "100000 points", ("POST", "/v1/metrics", export(100_001))),
        (400, "64 labels", ("POST", ROWS + "?" + "&".join(f"label=c{n}" for n in range(65)), columns(66))),
        (400, "200 bytes", ("POST", ROWS + "?label=a", "value,a\n1," + "x" * 201)),
        (400, "200 bytes", ("POST", f"/v1/streams/{'s' * 201}/rows", "value\n1\n")),
        (400, "deep", ("POST", "/v1/metrics", "[" * MIB + "]" * MIB)),
        (400, "deep", ("PUT", "/v1/watches/w", "[" * 30_000 + "]" * 30_000)),
        (431, "32 KiB", ("GET", "/v1/status", None, {"Cookie": "x" * 40_000})),
        (400, "1000", ("GET", "/v1/streams/s/quantiles?" + "q=0.5&" * 1001)),
        (400, "32", ("GET", "/v1/placement?replicas=33")),
        (400, "200 features", watch(rule=f"r2(s, {formula(201)}) < 0.5")),
        (400, "16384", watch(rule="mean(s) > 1" + "0" * 17_000)),
        (400, "64 KiB", watch(rule="mean(s) > 1", by="x" * 70_000)),
        (400, "unknown function", watch(rule="mean(s, " + "I(" * 8000 + ") > 1")),
        (400, "5000000 rows", watch(rule="mean(s) > 1", rows=5_000_001)),
    ]:
        answer = request(agent, *asked)
        assert answer[0] == status and complaint in answer[1] and len(answer[1]) < 500, (complaint, answer)
    assert agent.ask("streams")["streams"] == agent.ask("watch", "list")["watches"] == []
    assert request(agent, "POST", "/v1/metrics", export(100_000))[0] == 200
    assert request(agent, *watch(rule=f"r2(s, {formula(200)}) < 0.5"))[0] == 200


def test_watches_groups_and_series_stop_at_their_limits(agent):
    agent.ask("watch", "add", "grouped", "mean(tagged) > 5", "--by", "id")
    with udp_to(agent.statsd) as udp:
        for first in range(0, 12_000, 50):
            udp.send("".join(f"tagged:1|ms|#id:{n}\n" for n in range(first, first + 50)).encode())
            agent.get("/healthz")
    eventually(lambda: "more than 256 groups" in agent.ask("watch", "list")["watches"][0].get("reason", ""), 10)
    answer = agent.ask("quantile", "tagged")
    assert (answer["count"], answer["overflow"]) == (12_000, 2000) and "limit on series" in answer["warnings"][0]
    agent.ask("watch", "rm", "grouped")
    for number in range(1001):
        status, text = request(agent, "PUT", f"/v1/watches/{number}", '{"rule": "mean(s) > 1"}')
        assert status == (200 if number < 1000 else 400)
    assert "at most 1000 watches" in text


def test_stalled_clients_give_way_to_a_new_one(agent, stack):
    head = f"POST {ROWS} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {16 * MIB}\r\n\r\nvalue\n".encode()
    stalled = [connect(stack, agent, head[:[0, 20, len(head)][n % 3]]) for n in range(600)]
    assert request(agent, "POST", ROWS, "value\n" + "1\n" * MIB)[0] == 200
    assert stalled[0].recv(1) == b""
    assert memory_mib(agent.process.pid) < 100


def test_large_bodies_share_a_budget_and_small_ones_are_always_taken(agent, stack):
    head = f"POST {ROWS} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {16 * MIB}\r\n\r\n".encode()
    holders = [connect(stack, agent, head + b"1" * (15 * MIB)) for _ in range(8)]
    eventually(lambda: memory_mib(agent.process.pid) > 120, 10)
    status, text = request(agent, "POST", ROWS, "value\n" + "1\n" * (6 * MIB))
    assert status == 503 and "128 MiB" in text
    assert request(agent, "POST", ROWS, "value\n1\n")[0] == 200
    holders[0].close()
    eventually(lambda: request(agent, "POST", ROWS, "value\n" + "1\n" * (6 * MIB))[0] == 200, 10)


def test_requests_are_answered_in_the_midst_of_a_large_upload(fleet):
    busy, peer = fleet.start(2)
    for number in range(40):
        busy.ask("watch", "add", f"w{number}", f"p{number + 50}(s) > 5")
    rows = 4 * MIB
    with concurrent.futures.ThreadPoolExecutor() as pool:
        upload = pool.submit(request, busy, "POST", ROWS, "value\n" + "1\n" * rows)
        counts = set()
        while not upload.done():
            assert request(busy, "POST", "/v1/streams/small/rows", "value\n1\n")[0] == 200
            counts.add(peer.get("/v1/streams/s/quantiles")["count"])
            time.sleep(0.01)
    # The peer's questions were answered, through the busy agent, while its rows were going in.
    assert len(counts - {0, rows}) >= 5
    assert json.loads(upload.result()[1])["accepted"] == peer.ask("watch", "show", "w0")["rows"] == rows
    assert "failed" not in peer.log()
