import functools

import numpy as np

from agents import ask
from common import new_fleet, peer, print_table, run_program, seconds_for


def weibull() -> None:
    """a maximum likelihood fit, beside SciPy's weibull_min.fit(floc=0)"""
    stats = peer("scipy.stats")
    lines: list[list[object]] = [["LIFETIMES", "SHAPE", "MS", "MS FROM CSV", "SCIPY", "RATIO", "SAME SHAPE"]]
    for count, shape in [(1000, 1.5), (1_000_000, 0.5), (1_000_000, 3.0)]:
        lengths = 100 * np.random.default_rng().weibull(shape, count)
        own = run_program("bench_weibull", stdin=lengths.tobytes())
        with new_fleet() as fleet:
            file = fleet.folder / "t.csv"
            np.savetxt(file, lengths, "%.9g", header="t", comments="")
            whole = min(seconds_for(functools.partial(ask, "fit", "weibull", file, "--duration", "t"), 3))
        lines.append([count, shape, 1000 * own["seconds"], 1000 * whole, "-", "-", "-"])
        if stats:
            fit = functools.partial(stats.weibull_min.fit, lengths, floc=0)
            theirs = min(seconds_for(fit, 2))
            lines[-1][4:] = [round(1000 * theirs), theirs / own["seconds"], abs(fit()[0] - own["shape"]) < 1e-3]
    print_table(lines)
