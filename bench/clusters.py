import functools
import time

import numpy as np
import numpy.typing as npt

from agents import DATA, ROOT, ask
from common import peer, print_table, run_program, seconds_for

Array = npt.NDArray[np.float64]


def gaussians(count: int, dimensions: int) -> Array:
    random = np.random.default_rng()
    centres = random.uniform(0, 10, (8, dimensions))
    return np.asarray(random.normal(centres[random.integers(0, 8, count)], 1), dtype=np.float64)


def cut(merges: Array, clusters: int) -> list[int]:
    count = len(merges) + 1
    root = list(range(2 * count - clusters))
    for step in reversed(range(count - clusters)):
        root[int(merges[step, 0])] = root[int(merges[step, 1])] = root[count + step]
    return root[:count]


def linkage() -> None:
    """centroid linkage of points from 8 Gaussians, beside fastcluster"""
    fastcluster = peer("fastcluster")
    lines: list[list[object]] = [["POINTS", "DIMENSIONS", "SECONDS", "MIB", "FASTCLUSTER", "RATIO", "SAME CLUSTERS"]]
    for count, dimensions in [(1000, 2), (50_000, 2), (50_000, 8), (1_000_000, 2)]:
        points = gaussians(count, dimensions)
        own = run_program("bench_clusters", "linkage", dimensions, stdin=points.tobytes())
        lines.append([count, dimensions, own["seconds"], round(own["peak_mib"]), "-", "-", "-"])
        if fastcluster and count <= 50_000:
            start = time.process_time()
            merges = fastcluster.linkage_vector(points, "centroid")
            theirs = time.process_time() - start
            lines[-1][4:] = [theirs, theirs / own["seconds"], len(set(zip(cut(merges, 100), own["labels"]))) == 100]
    print_table(lines)


def kmeans() -> None:
    """one of Lloyd's iterations, beside scikit-learn on one thread"""
    sklearn, threads = peer("sklearn.cluster"), peer("threadpoolctl")
    lines: list[list[object]] = [["POINTS", "DIMENSIONS", "K", "MS", "SCIKIT-LEARN", "RATIO", "SAME CENTRES"]]
    for count, dimensions, k in [(10_000, 2, 8), (1_000_000, 2, 8), (1_000_000, 8, 8), (200_000, 32, 64)]:
        points = gaussians(count, dimensions)
        own = run_program("bench_clusters", "kmeans", dimensions, k, stdin=points.tobytes())
        lines.append([count, dimensions, k, 1000 * own["seconds"], "-", "-", "-"])
        if sklearn and threads:
            # The difference between two fits leaves out its checks and copies of the data.
            models = [sklearn.KMeans(k, init=points[:k], n_init=1, max_iter=most, tol=0) for most in (1, 10)]
            with threads.threadpool_limits(1):
                short, long = (min(seconds_for(functools.partial(model.fit, points), 5)) for model in models)
            theirs = (long - short) / (models[1].n_iter_ - 1)
            same = np.allclose(models[1].cluster_centers_.ravel(), own["centres"])
            lines[-1][4:] = [1000 * theirs, theirs / own["seconds"], same]
    print_table(lines)


def coordinates() -> None:
    """relative error after 1,000 probes a node, beside Serf's variant, as the mean of 3 seeds"""
    lines: list[list[object]] = [["NETWORK", "MEDIAN %", "SERF'S", "RATIO", "P90 %", "SERF'S", "PROBES", "SERF'S"]]
    scenario = ROOT / "scenarios" / "coordinates.toml"
    flags = ["--set", 'algorithms=["serf", "refit"]', "--seed", 101]
    cases = ask("sim", scenario, *flags)["workloads"]
    for file in sorted((DATA / "rtt").glob("*.csv")):
        case, = ask("sim", scenario, *flags, "--set", "only=one quiet LAN", "--set", f"matrix={file}")["workloads"]
        cases.append({**case, "name": file.stem})
    for case in cases:
        own, serf = case["figures"]["refit"], case["figures"]["serf"]
        medians = own["median_error"], serf["median_error"]
        lines.append([case["name"], *medians, medians[1] / medians[0], own["p90_error"], serf["p90_error"],
                      own.get("probes_to_match", "never"), serf["probes_to_match"]])
    print_table(lines)
