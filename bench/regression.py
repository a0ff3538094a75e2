import itertools
import json
import pathlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence

import numpy as np

from agents import HEARSAY
from common import print_table, run_program, seconds_for, table_text


def measure(command: Sequence[object]) -> tuple[float, float, str]:
    """The best time on one core, the peak memory in MiB, and the output."""
    runs: list[subprocess.CompletedProcess[str]] = []
    words = ["taskset", "-c", "0", "/usr/bin/time", "-f", "%M", *map(str, command)]
    best = min(seconds_for(lambda: runs.append(subprocess.run(words, capture_output=True, text=True, check=True)), 3))
    return best, int(runs[0].stderr.split()[-1]) / 1024, runs[0].stdout


def beside_duckdb() -> None:
    """fit regression on a CSV file, beside DuckDB's covariance matrix of it, each on one core"""
    duckdb = shutil.which("duckdb", path=pathlib.Path(sys.executable).parent)
    lines: list[list[object]] = [["ROWS", "COLUMNS", "MB", "MS", "MB/S", "MIB", "DUCKDB MS", "ITS MIB", "RATIO",
                                  "SAME SLOPES", "LIBRARY MS"]]
    for rows, width, digits in [(1000, 10, 6), (2_000_000, 10, 6), (5_000_000, 3, 2), (1_000_000, 10, 15),
                                (300_000, 50, 4)]:
        names = [f"c{n}" for n in range(width)]
        values = np.random.default_rng().normal(50, 20, (rows, width))
        values[:, -1] += values[:, :-1].mean(axis=1)
        with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
            size = file.write(table_text(names, values, digits)) / 1e6
            file.flush()
            formula = f"{names[-1]} ~ {' + '.join(names[:-1])}"
            own, memory, fit = measure([HEARSAY, "fit", "regression", file.name, formula, "--json"])
            lines.append([rows, width, size, round(1000 * own), round(size / own), memory, "-", "-", "-", "-",
                          1000 * run_program("bench_rows", rows, width - 1)])
            if not duckdb:
                continue
            cells = ", ".join(f"covar_pop({a}, {b})" for a, b in itertools.combinations_with_replacement(names, 2))
            query = f"SET threads = 1; SELECT {cells} FROM read_csv('{file.name}')"
            theirs, their_memory, text = measure([duckdb, "-csv", "-noheader", "-c", query])
        matrix = np.zeros((width, width))
        matrix[np.triu_indices(width)] = [float(cell) for cell in text.split(",")]
        matrix += np.triu(matrix, 1).T
        same = np.allclose(np.linalg.solve(matrix[:-1, :-1], matrix[:-1, -1]),
                           list(json.loads(fit)["coefficients"].values())[1:])
        lines[-1][6:10] = [round(1000 * theirs), their_memory, theirs / own, same]
    print_table(lines)
    if not duckdb:
        print("DuckDB is missing: install micromamba, and run this again.")
