import contextlib
import importlib
import importlib.util
import json
import pathlib
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from agents import BIN, Fleet


def peer(module: str) -> Any:
    if importlib.util.find_spec(module.split(".")[0]):
        return importlib.import_module(module)
    print(f"{module} is missing: install micromamba, and run this again.")
    return None


def print_table(lines: Sequence[Sequence[object]]) -> None:
    cells = [[f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*cells)]
    for line in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths)).rstrip(), flush=True)


def table_text(names: Sequence[str], values: npt.NDArray[np.float64], digits: int) -> str:
    line = ",".join([f"%.{digits}f"] * len(names)) + "\n"
    return ",".join(names) + "\n" + (line * len(values)) % tuple(values.ravel().tolist())


def run_program(name: str, *words: object, stdin: bytes = b"") -> Any:
    done = subprocess.run([BIN / name, *map(str, words)], input=stdin, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def seconds_for(work: Callable[[], object], runs: int = 1) -> list[float]:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return times


@contextlib.contextmanager
def new_fleet() -> Iterator[Fleet]:
    with tempfile.TemporaryDirectory() as folder, Fleet(pathlib.Path(folder)) as fleet:
        yield fleet
