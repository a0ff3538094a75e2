import csv
import math
import time

import pytest

import oracle
from agents import ask, eventually

GRID = ["demand_mw", "wind_mw", "co2_tph"]
GRID_RULE = "r2(grid, co2_tph ~ demand_mw + wind_mw) < 0.6"


def test_eight_agents_follow_a_year_of_the_irish_grid(fleet, data):
    months = [rows[:2640] for rows in oracle.complete_rows_by_month(data / "regression/eirgrid_2022.csv", GRID)]
    agents = fleet.start(8)
    added = agents[3].ask("watch", "add", "co2", GRID_RULE, "--rows", 330, "--for", "0s")
    assert added["coverage"]["reporting"] == 8

    def deal(rows):
        for place, agent in enumerate(agents):
            sent = agent.ask("send", "grid", "-", stdin=oracle.as_csv(GRID, rows[place::8]))
            assert sent == {"accepted": 330, "skipped": 0}

    deal(months[0])
    central = oracle.fit(months[0])
    model = agents[5].ask("watch", "refit", "co2")["model"]
    assert list(model["coefficients"].values()) == pytest.approx(central, rel=1e-9)

    verdicts = []
    for rows in months[1:]:
        deal(rows)
        value = oracle.r2(rows, central)
        verdicts.append("firing" if value < 0.6 else "ok")
        fleet.await_state(verdicts[-1], within=5)
        for agent in agents:
            shown = agent.ask("watch", "show", "co2")
            assert (shown["state"], shown["rows"], shown["model"]) == (verdicts[-1], 2640, model)
            assert shown["value"] == pytest.approx(value, abs=1e-9)
        own = sorted((oracle.r2(rows[place::8], central), agent.name) for place, agent in enumerate(agents))
        assert [node["node"] for node in shown["worst"]] == [name for _, name in own[:5]]
    assert len(verdicts) == 11 and set(verdicts) == {"firing", "ok"}


def test_any_agent_can_be_killed_and_comes_back_with_its_rules_and_model(fleet, data):
    january = oracle.complete_rows_by_month(data / "regression/eirgrid_2022.csv", GRID)[0]
    agents = fleet.start(8)
    agents[0].ask("watch", "add", "co2", GRID_RULE, "--rows", 330, "--for", "0s")
    for agent in agents:
        agent.ask("send", "grid", "-", stdin=oracle.as_csv(GRID, january))
    model = agents[0].ask("watch", "refit", "co2")["model"]
    in_ring_order = sorted(agents, key=lambda agent: agent.ask("status")["id"])
    assert in_ring_order[-1].ask("status")["parent"] is None

    for victim in dict.fromkeys([in_ring_order[-1], in_ring_order[-2], in_ring_order[0], agents[0]]):
        victim.end()
        killed_at = time.monotonic()
        for agent in fleet.running():
            shown = agent.ask("watch", "show", "co2")
            assert (shown["coverage"]["nodes"], shown["coverage"]["expected"], shown["state"]) == (7, 8, "ok")
        assert time.monotonic() - killed_at < 10
        statuses = {member["name"]: member["status"] for member in agent.ask("members")["members"]}
        assert statuses == {other.name: "failed" if other is victim else "alive" for other in agents}

        # With no --join, it has only its state folder to go by.
        victim.flags = ["--key-file", fleet.key]
        victim.start()
        assert victim.ask("watch", "list")["watches"][0]["rule"] == GRID_RULE
        fleet.await_counts(8, 8)
        eventually(lambda: victim.ask("watch", "show", "co2")["coverage"]["nodes"] == 8, 5)
        assert victim.ask("watch", "show", "co2")["model"] == model
        assert [member["status"] for member in agent.ask("members")["members"]] == ["alive"] * 8
        victim.ask("send", "grid", "-", stdin=oracle.as_csv(GRID, january))


@pytest.mark.parametrize("file, columns, threshold, nodes", [
    ("eirgrid_2022.csv", GRID, 0.6, ["--nodes", 8]),
    ("eirgrid_2014.csv", GRID, 0.4, ["--nodes", 50]),
    ("beijing_2014.csv.gz", ["pm10", "so2", "no2", "co", "pm25"], 0.7, ["--node-column", "site"]),
])
def test_replay_gives_the_central_answer_for_every_month(data, file, columns, threshold, nodes):
    path = data / "regression" / file
    months = oracle.complete_rows_by_month(path, columns)
    values = [oracle.r2(rows, oracle.fit(months[0])) for rows in months]
    rule = f"r2(any, {columns[-1]} ~ {' + '.join(columns[:-1])}) < {threshold}"
    periods = ask("replay", path, rule, "--time", "time", "--every", "month", *nodes)["periods"]
    assert [period["value"] for period in periods] == pytest.approx(values, abs=1e-9)
    assert [period["state"] for period in periods] == ["firing" if v < threshold else "ok" for v in values]
    assert [period["agreeing"] for period in periods] == [1] * 12
    assert {period["state"] for period in periods} == {"firing", "ok"}


def powers(degree):
    return "y ~ x" + "".join(f" + x^{power}" for power in range(2, degree + 1))


# The digits that Householder QR gets right in the worst coefficient.
@pytest.mark.parametrize("name, formula, digits_of_qr", [
    ("norris", powers(1), 13.3), ("longley", "y ~ x1 + x2 + x3 + x4 + x5 + x6", 10.9), ("wampler1", powers(5), 9.5),
    ("wampler3", powers(5), 10.2), ("filip", powers(10), 7.2), ("noint1", "y ~ x - 1", 14.7),
])
def test_nist_coefficients_are_within_a_digit_of_householder_qr(data, name, formula, digits_of_qr):
    with open(data / "nist" / f"{name}_certified.csv") as file:
        certified = {row["quantity"]: float(row["value"]) for row in csv.DictReader(file)}
    result = ask("fit", "regression", data / "nist" / f"{name}.csv", formula)
    truths = [value for quantity, value in certified.items() if quantity.startswith("B")]
    error = max(abs(got / truth - 1) for got, truth in zip(result["coefficients"].values(), truths, strict=True))
    print(f"{name}: {-math.log10(error or 1e-16):.1f} digits")
    assert error < 10 ** (1 - digits_of_qr)
    assert result["r2"] == pytest.approx(certified["r_squared"], abs=1e-9)
