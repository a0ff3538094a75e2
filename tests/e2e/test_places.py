import signal

import numpy as np
import pytest
from scipy.cluster import hierarchy

import oracle
from agents import ROOT, ask, eventually, refusal, run

MATRICES = ["planetlab490_t18", "seattle99_t001", "seattle99_t002", "seattle99_t688"]


def test_agents_on_one_machine_are_one_site(fleet):
    for rack in "aabbc":
        fleet.add("--label", f"rack={rack}").start()
    agents = fleet.start(0)
    eventually(lambda: not agents[0].ask("sites")["warnings"], 60)
    site, = agents[1].ask("sites")["sites"]
    assert (site["weight"], site["members"]) == (1, [agent.name for agent in agents])
    heard, = agents[2].ask("sites", "--via", "gossip")["sites"]
    assert (heard["name"], heard["nodes"]) == (site["name"], 5)

    placed = [agent.ask("place", "--replicas", 3, "--key", "orders", "--distinct", "rack") for agent in agents]
    assert all(one["replicas"] == placed[0]["replicas"] for one in placed)
    assert sorted("aabbc"[int(replica["node"][1])] for replica in placed[0]["replicas"]) == ["a", "b", "c"]
    assert "only 1 site for 3 replicas" in placed[0]["warnings"][0]
    assert "room for 2" in agents[0].refusal("place", "--replicas", 3, "--where", "rack=a", status=1)

    assert agents[0].ask("rtt", "n1", "n2")["verified"] and agents[0].ask("rtt", "n0")["rtt_ms"] == 0
    assert "no live node is named 'n9'" in agents[0].refusal("rtt", "n9")
    assert {node["node"] for node in agents[0].ask("nearest", "--where", "rack!=b")["nodes"]} == {"n1", "n4"}
    assert len(agents[0].ask("nearest", "-n", 1)["nodes"]) == 1
    for words in (["sites"], ["nearest"], ["rtt", "n1"], ["place", "--replicas", 2]):
        assert "n" in run(*words, "--agent", agents[0].http).stdout

    agents[4].end(signal.SIGTERM)
    assert "n4" not in str(agents[0].ask("place", "--replicas", 4)["replicas"])
    assert agents[4].start().ask("status")["coordinate"]["samples"] >= 15


@pytest.mark.parametrize("name", MATRICES)
def test_refit_beats_serfs_variant_on_real_round_trips(data, tmp_path, name):
    file = data / "rtt" / f"{name}.csv"
    serf = ask("fit", "coordinates", file, "--probes", 1000, "--method", "serf")
    ours = ask("fit", "coordinates", file, "--probes", 1000, "--predictions", tmp_path / "out.csv")
    assert ours["median_error"] < serf["median_error"] / 1.5 and ours["p90_error"] < serf["p90_error"]
    assert ask("fit", "coordinates", file, "--probes", 100)["median_error"] < 1.1 * serf["median_error"]

    measured, predicted = (np.genfromtxt(path, delimiter=",") for path in (file, tmp_path / "out.csv"))
    errors = np.abs(predicted - measured)[measured > 0] / measured[measured > 0]
    assert np.quantile(errors, [0.5, 0.9]) == pytest.approx([ours["median_error"], ours["p90_error"]], rel=0.002)


def test_matrix_mistakes_are_named(tmp_path):
    assert "3 columns and 2 rows" in refusal("fit", "coordinates", "-", stdin="0,1,2\n1,0,3\n")
    assert "no round trip" in refusal("fit", "coordinates", "-", stdin="0,\n,0\n")
    triangle = "0;30;40;NaN\n30;0;50;\n40;50;0;36000000\nNA;-1;;0\n"
    done = run("fit", "coordinates", "-", "--report", tmp_path / "page.html", stdin=triangle)
    assert "left out 1 round trip" in done.stderr
    assert ask("fit", "coordinates", "-", stdin=triangle)["p90_error"] < 0.01
    plain = ask("fit", "coordinates", "-", stdin="0,5\n5,0\n")
    assert ask("fit", "coordinates", "-", stdin="Round trips,,\n0,5,\n5,0,\n") == plain


@pytest.mark.parametrize("dimensions", [2, 8])
def test_centroid_linkage_agrees_with_scipy(dimensions):
    random = np.random.default_rng(dimensions)
    centres = random.uniform(0, 10, (8, dimensions))
    points = centres[random.integers(0, 8, 3000)] + random.normal(0, 1, (3000, dimensions))
    names = [f"x{i}" for i in range(dimensions)]
    members = {i: [i] for i in range(3000)}
    for step, (a, b, _, _) in enumerate(hierarchy.linkage(points, "centroid")[:3000 - 40]):
        members[3000 + step] = members.pop(int(a)) + members.pop(int(b))
    found = ask("fit", "clusters", "-", "--columns", ",".join(names), "-k", 40, "--method", "agglomerative",
                stdin=oracle.as_csv(names, points))["clusters"]
    expected = sorted([*points[rows].mean(axis=0), len(rows) / 3000] for rows in members.values())
    assert np.allclose(sorted([*one["center"], one["weight"]] for one in found), expected)


@pytest.mark.parametrize("name, k", [("s1", 15), ("a1", 20)])
@pytest.mark.parametrize("method", ["two-stage", "agglomerative", "balanced", "kmeans"])
def test_each_method_finds_the_authors_clusters(data, name, k, method):
    file = data / "clustering" / f"{name}.csv"
    rows = np.loadtxt(file, delimiter=",", skiprows=1)
    truth = np.array([rows[rows[:, 2] == label, :2].mean(axis=0) for label in range(1, k + 1)])
    found = ask("fit", "clusters", file, "--columns", "X1, x2", "-k", k, "--method", method)["clusters"]
    nearest = {np.linalg.norm(truth - one["center"], axis=1).argmin() for one in found}
    assert len(nearest) == k and sum(one["weight"] for one in found) == pytest.approx(1)


def test_theta_weights_and_mistakes(tmp_path):
    rows = "x,n\n0,3\n1,1\n,1\n10,4\n30,1\n"
    flags = ["fit", "clusters", "-", "--columns", "x", "--weight-column", "n"]
    found = ask(*flags, "--theta", 2, "--report", tmp_path / "page.html", stdin=rows)
    assert [(one["center"], one["rows"]) for one in found["clusters"]] == [([0.25], 2), ([10], 1), ([30], 1)]
    largest = ask(*flags, "-k", 2, stdin=rows)
    assert ([one["weight"] for one in largest["clusters"]], largest["left_out"], largest["skipped"]) == ([.5, .5], 1, 1)
    assert "needs at least 9" in refusal(*flags, "-k", 9, stdin=rows)
    assert "-k" in refusal(*flags, stdin=rows)
    assert "--theta" in refusal(*flags, "--theta", 1, "--method", "kmeans", stdin=rows)


def figures(scenario, *settings):
    words = (word for setting in settings for word in ("--set", setting))
    return [case["figures"] for case in ask("sim", ROOT / "scenarios" / scenario, *words)["workloads"]]


def test_a_thousand_nodes_name_their_sites_within_three_log_n_rounds():
    case, = figures("sites.toml", "only=sites=5", "rounds=30")
    assert case["gossip"]["rounds"] <= 3 * np.log2(1000) and case["gossip"]["right"] >= 99


def test_more_outliers_than_centroids_do_not_squeeze_the_sites_together():
    case, = figures("sites.toml", "only=sites=3", "rounds=30", "network.nodes=600", "network.outliers=0.1")
    assert case["gossip"]["right"] >= 95


def test_refit_also_wins_on_made_up_networks():
    for case in figures("coordinates.toml", "nodes=60", "repeats=1"):
        assert case["refit"]["median_error"] < case["serf"]["median_error"]
        assert case["refit"]["p90_error"] < case["serf"]["p90_error"]


def test_the_slides_clustering_scenarios():
    for case in figures("slides/cluster-errors.toml", "trials=300"):
        assert case["two-stage-c"]["equality"] < case["two-stage-a"]["equality"] < case["agglomerative"]["equality"]
    for case in figures("slides/peer-clusters.toml", "repeats=5", "nodes=128"):
        assert case["2sp2p-ward"]["distance"] < case["lsp2p"]["distance"]
