import functools
import statistics
import time

import numpy as np
import numpy.typing as npt

from agents import DATA
from common import new_fleet, print_table, run_program, seconds_for

SEATTLE = DATA / "latency" / "seattle_rtt.csv.gz"


def data_sets() -> dict[str, npt.NDArray[np.float64]]:
    random = np.random.default_rng()
    sets = {"lognormal": random.lognormal(3, 1, 10**7), "uniform": random.uniform(1, 1000, 10**7),
            "Pareto": 10 * (1 + random.pareto(1.2, 10**7)), "lognormal, 10k": random.lognormal(3, 1, 10**4)}
    if SEATTLE.exists():
        sets["Seattle"] = np.loadtxt(SEATTLE, delimiter=",", skiprows=1)[:, 2]
    else:
        print("The Seattle round trips are missing; point HEARSAY_DATA at them.")
    return sets


def sketch() -> None:
    """inserts and bytes beside HdrHistogram_c, and merges beside Boost.Histogram"""
    lines: list[list[object]] = [["DATA", "BATCH NS", "SINGLE NS", "HDR NS", "BATCH X", "SINGLE X", "BYTES", "OF HDR'S",
                                  "MERGE NS", "BOOST NS", "MERGE X", "BOOST TUNED", "AND 32-BIT"]]
    for name, values in data_sets().items():
        own = run_program("bench_sketch", stdin=values.tobytes())
        tuned = run_program("bench_sketch_tuned", stdin=values.tobytes())
        hdr_ns, hdr_bytes = own.get("hdr_ns", np.nan), own.get("hdr_bytes", np.nan)
        lines.append([name, own["batch_ns"], own["single_ns"], hdr_ns, hdr_ns / own["batch_ns"],
                      hdr_ns / own["single_ns"], own["bytes"], f"{own['bytes'] / hdr_bytes:.0%}", own["merge_ns"],
                      own["boost_merge_ns"], own["boost_merge_ns"] / own["merge_ns"],
                      tuned["boost_merge_ns"] / tuned["merge_ns"], tuned["boost_narrow_merge_ns"] / tuned["merge_ns"]])
    print_table(lines)
    if "hdr_ns" not in own:
        print("HdrHistogram_c is missing: install micromamba, and run this again.")


def series() -> None:
    """one node with 10,000 series at a value a second, after 75 simulated minutes"""
    own = run_program("bench_series")
    print(f"{own['peak_mib']:.0f} MiB at the peak, {own['cpu_percent']:.1f}% of a core\n")
    print_table([["WINDOW", "VALUES", "MS TO READ ALL SERIES"],
                 *([window, own["count"][window], ms] for window, ms in own["query_ms"].items())])


def query() -> None:
    """a quantile over 32 real agents of 100,000 values each"""
    with new_fleet() as fleet:
        agents = fleet.start(32)
        for agent in agents:
            values = np.random.default_rng().lognormal(3, 1, 100_000)
            agent.ask("send", "s", "-", stdin="value\n" + "\n".join(map(str, values)))
        assert agents[0].ask("quantile", "s")["count"] == 3_200_000

        def sent(unit: str) -> int:
            time.sleep(0.2)
            return sum(agent.get("/v1/status")["sent"]["query"][unit] for agent in agents)

        before = {unit: sent(unit) for unit in ("messages", "bytes")}
        by_cli = [seconds_for(functools.partial(agent.ask, "quantile", "s"))[0] for agent in agents]
        by_http = [seconds_for(functools.partial(agent.get, "/v1/streams/s/quantiles"))[0] for agent in agents]
        print_table([["THROUGH", "MEDIAN MS", "WORST MS"],
                     *([name, 1000 * statistics.median(times), 1000 * max(times)]
                       for name, times in {"CLI": by_cli, "HTTP": by_http}.items())])
        for unit, had in before.items():
            print(f"{(sent(unit) - had) / 64 / 32:.4g} {unit} for each node and query")
