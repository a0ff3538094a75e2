import signal
import time

import pytest

from agents import ROOT, ask, refusal, run

FITS = {"genfan": (1.058446, 26296.85, -135.153), "electronics": (0.153745, 6.189619e21, -144.617),
        "titan_gpus": (2.879374, 2.232195e8, -105119.041), "tor_sessions_2024": (0.440954, 109300.6, -684958.820)}


@pytest.mark.parametrize("name", FITS)
def test_censored_fits_match_the_reference_values(data, name):
    header, *rows = (data / "lifetimes" / f"{name}.csv").read_text().splitlines()
    if header.endswith("start_known"):
        rows = [row for row in rows if row.endswith(",1")]
    duration = next(column for column in header.split(",") if column.startswith("duration"))
    fit = ask("fit", "weibull", "-", "--duration", duration, "--event", "event", stdin="\n".join([header, *rows]))
    assert (fit["shape"], fit["scale"], fit["log_likelihood"]) == pytest.approx(FITS[name], rel=1e-5)


def test_events_as_people_write_them_and_mistakes(tmp_path):
    flags = ["fit", "weibull", "-", "--duration", "age", "--event", "died", "--entry", "from"]
    rows = "Age;Died;From\n10;TRUE;0\n20;yes;5\n30;1;10\n40;No;20\n50;0;30\n7;NA;0\n3;1;3\n"
    fit = ask(*flags, "--report", tmp_path / "page.html", stdin=rows)
    assert (fit["shape"], fit["deaths"], fit["skipped"]) == (pytest.approx(0.9431, abs=1e-4), 3, 2)
    assert "95% INTERVAL" in run(*flags, stdin=rows).stdout
    assert "intervals" not in ask(*flags, "--method", "rank", stdin=rows)
    assert "line 3: '2'" in refusal(*flags, stdin="age,died,from\n1,1,0\n2,2,0\n")
    assert "'censored'" in refusal(*flags, stdin="age,died,from\n1,1,0\n2,censored,0\n")
    assert "from the age 9 to 2" in refusal(*flags, stdin="age,died,from\n1,1,0\n2,1,9\n")
    assert "not enough data: 1 death" in refusal(*flags, stdin="age,died,from\n1,1,0\n2,0,0\n")


def test_fitting_the_dead_alone_is_biased():
    result = ask("sim", ROOT / "scenarios" / "slides" / "lifetime-estimators.toml", "--set", "trials=500",
                 "--set", "only=shape 0.5, 30% alive, samples=100")
    figures = result["workloads"][0]["figures"]
    assert figures["printed"]["bias"] < -70 and abs(figures["mle"]["bias"]) < 8


def test_real_agents_count_restarts_and_say_when_there_are_too_few(fleet):
    agents = fleet.start(3, "--decline-children", "--finger-upkeep", "log-squared")
    assert "not enough data: 0 deaths" in agents[0].ask("lifetimes")["reason"]
    for life, agent in enumerate(agents + agents[:1]):
        time.sleep(1.1 + life / 2)
        agent.end(signal.SIGTERM)
        agent.start()
        fleet.await_counts(3, 3)
    estimate = agents[2].ask("lifetimes")
    assert (estimate["deaths"], estimate["undecided"], estimate["coverage"]["nodes"]) == (4, 0, 3)
    assert 1 < estimate["mean_s"] < 30 and estimate["shape"] > 0.5
    assert "From 4 deaths" in run("lifetimes", "--agent", agents[0].http).stdout


@pytest.mark.parametrize("profile", ["wan", "metered"])
def test_agents_of_each_profile_form_a_fleet_and_state_their_monthly_bytes(fleet, profile):
    first, _ = fleet.start(2, "--profile", profile)
    status = first.ask("status")
    both_ways = status["sent_bytes"] + status["received_bytes"]
    assert status["monthly_bytes"] == pytest.approx(both_ways / max(1, status["uptime_s"]) * 30 * 86400, rel=0.01)
    assert "in 30 days" in run("status", "--agent", first.http).stdout


def figures_of(scenario, *settings):
    flags = [word for setting in settings for word in ("--set", setting)]
    return ask("sim", ROOT / "scenarios" / scenario, *flags)["workloads"][0]["figures"]


def test_adaptive_fingers_cost_half_of_fixed_ones_and_fail_no_more_often():
    figures = figures_of("fingers.toml", "only=shape 0.5", "network.nodes=256", "lookup_every=5s",
                         'algorithms=["fixed 16s", "adaptive"]', "duration=600s")
    assert figures["adaptive"]["finger_messages"] < figures["fixed 16s"]["finger_messages"] / 2
    assert figures["adaptive"]["failed_hops"] < 1.1 * figures["fixed 16s"]["failed_hops"]


def test_a_smaller_stale_share_costs_more_checks():
    figures = figures_of("fingers.toml", "only=shape 1", "network.nodes=128", "warm_up=300s", "duration=200s",
                         'algorithms=["adaptive 0.25%", "adaptive 2%"]')
    assert figures["adaptive 0.25%"]["finger_messages"] > 1.5 * figures["adaptive 2%"]["finger_messages"]


def test_a_trace_of_churn_is_replayed(data):
    trace = data / "lifetimes" / "tor_sessions_2024.csv"
    figures = figures_of("fingers-trace.toml", f"churn.file={trace}", "network.nodes=200", "algorithms=adaptive",
                         "duration=100s")["adaptive"]
    assert figures["drops"] > 0 and figures["wrong"] < 2 and figures["shape"] < 0.8
    assert "--set churn.file=FILE" in refusal("sim", ROOT / "scenarios" / "fingers-trace.toml")


def test_near_fingers_cut_the_time_of_lookups_on_planetlab(data):
    figures = figures_of("near-fingers.toml", f"network.matrix={min((data / 'rtt').glob('planetlab*'))}")
    assert figures["adaptive"]["lookup_ms"] < 0.62 * figures["fixed"]["lookup_ms"]
    assert figures["adaptive"]["wrong"] == figures["fixed"]["wrong"] == 0


def test_the_scale_scenario_grows_by_a_few_peers_and_levels():
    result = ask("sim", ROOT / "scenarios" / "scale.toml", "--set", "sweep.network.nodes=[10, 5000]")
    small, large = (workload["figures"]["lan"] for workload in result["workloads"])
    assert (small["peers"], small["depth"], large["false_failures"]) == (9, 1, 0)
    assert large["peers"] < 50 and large["depth"] < 13 and large["sent_per_s"] < 190 and large["verdict_s"] < 4
