import gzip
import http.client
import json

import numpy as np
import pytest

import oracle
from agents import ask, eventually, refusal, run


@pytest.fixture(scope="module")
def seattle(data):
    return np.loadtxt(data / "latency" / "seattle_rtt.csv.gz", delimiter=",", skiprows=1)


def test_real_round_trips_give_the_same_quantiles_from_every_agent(fleet, seattle):
    agents = fleet.start(8)
    for place, agent in enumerate(agents):
        rows = seattle[seattle[:, 1] % 8 == place, 1:]
        text = "host,rtt_ms\n" + "".join(f"{node:.0f},{rtt}\n" for node, rtt in rows)
        assert agent.ask("send", "rtt", "-", "--label-column", "host", stdin=text)["accepted"] == len(rows)
    answers = [agent.ask("quantile", "rtt") for agent in agents]
    oracle.check_quantiles(answers[0], seattle[:, 2])
    for answer in answers:
        assert answer["quantiles"] == answers[0]["quantiles"] and answer["coverage"]["reporting"] == 8
    for group in agents[2].ask("quantile", "rtt", "p50", "99.9%", "--by", "host")["groups"]:
        oracle.check_quantiles(group, seattle[seattle[:, 1] == int(group["group"]), 2])
    oracle.check_quantiles(agents[0].ask("quantile", "rtt", "--where", "node=n5"), seattle[seattle[:, 1] % 8 == 5, 2])

    for kind in ("equal-width", "equal-probability"):
        bins = agents[3].ask("histogram", "rtt", "--bins", 12, "--kind", kind)["bins"]
        assert len(bins) == 12 and sum(each["count"] for each in bins) == len(seattle)
        for each, reached in zip(bins, np.cumsum([each["count"] for each in bins])):
            edges = seattle[:, 2] / each["high"]
            assert np.sum(edges < 1 / 1.011) <= reached <= np.sum(edges <= 1.011)
    assert "█" in run("histogram", "rtt", "--agent", agents[0].http).stdout


def test_gossip_answers_on_real_agents_when_one_asks_for_it(fleet):
    fleet.add("--gossip", "load,cpu").start()
    agents = fleet.start(4)
    values = np.random.default_rng(1).exponential([[1], [2], [4], [8], [90]], (5, 400))
    for agent, own in zip(agents, values):
        agent.ask("send", "load", "-", stdin=oracle.as_csv(["cpu"], own[:, None]))
    assert "--gossip 'other'" in agents[0].refusal("quantile", "other", "--via", "gossip")
    for agent in agents:
        def gossiped():
            done = run("quantile", "load", "--via", "gossip", "--json", "--agent", agent.http)
            return json.loads(done.stdout or "{}")

        eventually(lambda: gossiped().get("count") == pytest.approx(2000, rel=0.01), 30)
        for quantile in gossiped()["quantiles"]:
            assert np.mean(values <= quantile["value"]) == pytest.approx(quantile["q"], abs=0.005)
        assert gossiped()["coverage"]["nodes"] == 5
    assert "--where" in agents[0].refusal("quantile", "load", "--via", "gossip", "--where", "a=b")


def test_columns_of_uploads_are_found_and_doubtful_ones_named(fleet):
    agent, = fleet.start(1)
    rows = 'time,site,Wind MW,price\n2024-01-01 00:00,a,5,7\n2024-01-01 00:15,b,,"1,250"\n2024-01-01 00:30,b,9,8\n'
    assert "'1,250' in column 'price'" in run("send", "s", "-", "--agent", agent.http, stdin=rows).stderr
    assert agent.ask("quantile", "s", "--column", "wind_mw")["count"] == 2
    assert "1,250" in agent.refusal("quantile", "s", "--column", "price")
    assert "--decimal-comma" in agent.refusal("send", "t", "-", stdin="a;b\nx;1,5\n")
    assert "--label-column" in agent.ask("quantile", "s", "--by", "site")["warnings"][0]

    connection = http.client.HTTPConnection(agent.http)
    connection.request("POST", "/v1/streams/j/rows?weight=n", gzip.compress(b'{"value": 2, "n": 1.5}\n{"n": 1}\n'),
                       {"Content-Encoding": "gzip"})
    assert json.load(connection.getresponse()) == {"accepted": 1, "skipped": 1, "warnings": []}
    assert agent.ask("quantile", "j")["count"] == 1.5

    nothing = agent.ask("quantile", "absent", 0.5)
    assert (nothing["count"], nothing["quantiles"][0]["value"]) == (0, None) and "no node has" in nothing["warnings"][0]
    assert "from 10s to 1h" in agent.refusal("quantile", "s", "--window", "2h")
    assert "from 0 to 1" in agent.refusal("quantile", "s", 99)
    assert "KEY=VALUE" in agent.refusal("histogram", "s", "--where", "site")


@pytest.mark.parametrize("sketch", ["exponential", "qdigest"])
def test_fit_quantiles(data, seattle, sketch):
    file = data / "latency" / "seattle_rtt.csv.gz"
    answer = ask("fit", "quantiles", file, 0, 0.5, 0.9, 0.99, 1, "--column", "RTT ms", "--sketch", sketch)
    oracle.check_quantiles(answer, seattle[:, 2], within=0.01)
    signed = np.random.default_rng(3).normal(0, 1e6, 5000)
    answer = ask("fit", "quantiles", "-", "--sketch", sketch, stdin=oracle.as_csv(["x"], signed[:, None]) + "\nNA\n")
    oracle.check_quantiles(answer, signed)
    assert answer["skipped"] == 1
    totalled = ask("fit", "quantiles", "-", "--column", "x", stdin="name,x\na,1\ntotal,9\nc,10\nGrand Total,20\n")
    assert (totalled["count"], totalled["max"], totalled["skipped"]) == (3, 10, 0)
    assert "--column" in refusal("fit", "quantiles", file, "--sketch", sketch)
    assert "0 usable rows" in refusal("fit", "quantiles", "-", "--sketch", sketch, stdin="x\nNA\n")
