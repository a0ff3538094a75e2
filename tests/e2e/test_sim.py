import json
import re

import numpy as np
import pytest

import oracle
from agents import ROOT, ask, refusal

SCENARIOS = ROOT / "scenarios"
SUITE = SCENARIOS / "watch-suite.toml"


def sim(scenario, *settings, flags=()):
    return ask("sim", scenario, *(word for setting in settings for word in ("--set", setting)), *flags)


def embedded(page):
    return json.loads(re.search(r'id="report">(.*?)</script>', page.read_text()).group(1))


def test_lend_beats_dremo_on_the_whole_suite():
    result = sim(SUITE)
    workloads = {workload["name"]: workload for workload in result["workloads"]}
    assert len(workloads) == 12
    assert np.exp(np.mean([np.log(w["dremo"] / w["lend"]) for w in workloads.values()])) >= 3
    for name, workload in workloads.items():
        assert workload["lend"] < workload["dremo"], name
        assert workload["figures"]["lend"]["steady_accuracy"] >= 99.9, name
    paper = workloads["paper"]["figures"]["lend"]
    assert paper["steady_rate"] <= 0.025 and paper["ticks_to_99"] <= 49_000


def test_an_operators_watches_cost_a_twentieth_of_pushing():
    result = sim(SCENARIOS / "operators-day.toml", "workload.epochs=2", "workload.epoch=12m")
    lend = result["workloads"][0]["figures"]["lend"]
    assert lend["watch_bytes_per_s"] < lend["push_bytes_per_s"] / 20
    assert lend["all_bytes_per_s"] < lend["push_bytes_per_s"] / 5
    assert lend["breaches"] >= 1 and lend["confirmed_after_s_max"] <= 3


def test_periodic_recomputation_costs_two_messages_an_edge():
    result = sim(SUITE, "only=paper, calm", "algorithms=periodic", "network.nodes=50")
    assert result["workloads"][0]["periodic"] == 2 * 49 * 75


@pytest.mark.parametrize("scenario", sorted(SCENARIOS.glob("paper/*.toml")), ids=lambda path: path.stem)
def test_each_experiment_of_the_paper_runs(scenario, request):
    settings = ["network.nodes=30", "repeats=1", "workload.epochs=6"]
    if "smart-grid" in scenario.name:
        settings.append(f"workload.file={request.getfixturevalue('data')}/regression/eirgrid_2022.csv")
    for workload in sim(scenario, *settings)["workloads"]:
        for figures in workload["figures"].values():
            assert figures["messages"] > 0 and figures["steady_accuracy"] > 85
            assert figures.get("refits_per_epoch", 1) >= 1


def test_faults_matrices_repeats_and_seeds(tmp_path):
    round_trips = [[str(9 * abs(a - b) or "") for a in range(20)] for b in range(20)]
    (tmp_path / "rtt.csv").write_text("\n".join(map(",".join, round_trips)))
    settings = ["network.nodes=20", f"network.matrix={tmp_path}/rtt.csv", "repeats=2"]
    first, again, other = (sim(SCENARIOS / "faults.toml", *settings, flags=["--seed", seed]) for seed in (5, 5, 6))
    assert first == again and first["trace_hash"] != other["trace_hash"]
    assert first["workloads"][0]["figures"]["lend"]["deviations"]["messages"] > 0


def test_scenario_mistakes_are_named():
    assert "unknown key 'nodse'" in refusal("sim", SUITE, "--set", "network.nodse=5")
    assert "unknown algorithm" in refusal("sim", SUITE, "--set", "algorithms=fast")
    assert "workload.file" in refusal("sim", SCENARIOS / "real-data.toml")
    assert "cannot write the report" in refusal("sim", SUITE, "--report", "/nonexistent/report.html")


def test_reports_are_self_contained_and_keep_text_as_text(tmp_path):
    title = "</script><b>bold</b>"
    page = tmp_path / "report.html"
    sim(SUITE, "network.nodes=10", "only=paper", f"title={title}", flags=["--report", page])
    assert embedded(page)["title"] == title and len(embedded(page)["charts"]) == 4
    assert title not in page.read_text() and not re.search(r"<(script|link|img)[^>]*(src|href)=", page.read_text())

    rows = "time,value\n" + "".join(f"2024-01-{day:02},{day}\n" for day in range(1, 29))
    ask("replay", "-", "mean(s) > 12", "--time", "time", "--every", "week", "--nodes", 3, "--report", page, stdin=rows)
    assert embedded(page)["charts"][0]["series"][1]["values"] == pytest.approx([4, 11, 18, 25])


@pytest.mark.parametrize("algorithm", ["lend", "dremo"])
def test_every_kind_of_rule_on_real_agents(fleet, algorithm):
    random = np.random.default_rng(2)
    x = random.normal(5, 2, 900)
    rows = np.column_stack([x, 3 * x, 3 * x + random.normal(0, 2, 900), random.integers(0, 9, 900)])
    guess, y, value = rows[:, 1:].T
    statistics = {
        "r2(s, y, guess)": oracle.r2(rows[:, 1:3], [0, 1]), "rmse(s, y, guess)": np.sqrt(np.mean((y - guess) ** 2)),
        "p90(s, y)": np.quantile(y, 0.9, method="inverted_cdf"), "mean(s, y)": y.mean(), "stddev(s, y)": y.std(),
        "sum(s)": value.sum(), "count(s)": 900, 'ratio(s{node="n0"}, s)': value[::3].sum() / value.sum(),
    }
    agents = fleet.start(3)
    expected = {}
    for number, (statistic, truth) in enumerate(statistics.items()):
        for name, rule in {"fires": f"{statistic} > {truth * 0.9999}", "ok": f"{statistic} < {truth * 0.9999}"}.items():
            agents[0].ask("watch", "add", f"{number} {name}", rule, "--for", "0s", "--algorithm", algorithm)
            expected[f"{number} {name}"] = "firing" if name == "fires" else "ok"
    for place, agent in enumerate(agents):
        agent.ask("send", "s", "-", stdin=oracle.as_csv(["x", "guess", "y", "value"], rows[place::3]))
    # So near its threshold, DReMo needs a round of the leaky bucket for each halving.
    fleet.await_states(expected, within=5 if algorithm == "lend" else 30)
    for number, (statistic, truth) in enumerate(statistics.items()):
        tolerance = 0.01 if statistic.startswith("p") else 1e-12
        assert agents[1].ask("watch", "show", f"{number} ok")["value"] == pytest.approx(truth, rel=tolerance)


def test_the_printed_merge_is_biased_and_averaging_is_not():
    result = sim(SCENARIOS / "slides" / "gossip-against-tree.toml", "nodes=256", "repeats=2",
                 "only=data=different, sketch=exponential")
    figures = result["workloads"][0]["figures"]
    assert figures["printed"]["effective_nodes"] < 220 and figures["printed"]["count_ratio"] > 1e9
    for algorithm in ("tree", "push-pull", "push"):
        assert figures[algorithm]["effective_nodes"] > 255.5
        assert figures[algorithm]["count_ratio"] == pytest.approx(1, abs=1e-4)
        assert figures[algorithm]["rank_error_p50"] < figures["printed"]["rank_error_p50"] / 3


def test_a_digests_error_falls_with_k():
    cases = sim(SCENARIOS / "slides" / "digest-compression.toml")["workloads"]
    for case, k in zip(cases, [10, 30, 100, 300, 1000, 3000] * 2):
        figures = case["figures"]["tree"]
        assert figures["entries"] <= 3 * k and figures["rank_error_p50"] <= 100 * 16 / k
    assert cases[5]["figures"]["tree"]["e_hist"] < cases[0]["figures"]["tree"]["e_hist"] / 100


def test_epochs_follow_a_stream_and_the_printed_recipe_does_not():
    figures = sim(SCENARIOS / "slides" / "buffered-stream.toml", "network.nodes=40")["workloads"][0]["figures"]
    assert figures["printed"]["rank_error_p50"] > 45
    assert figures["gossip"]["follows_after_s"] < 50 and figures["collect"]["follows_after_s"] < 25
