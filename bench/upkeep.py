import contextlib
import json
import os
import pathlib
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from typing import Protocol

from agents import BIN, Fleet, cpu_seconds, eventually, memory_mib
from common import new_fleet, print_table, run_program
from namespaces import inside, namespace

SETTLE_S, IDLE_S, CRASHES = 120, 120, 7


class Cluster(Protocol):
    def pids(self) -> list[int]: ...
    def statuses(self) -> dict[str, str]: ...
    def kill(self, index: int) -> None: ...
    def failures_logged(self) -> int: ...


class Hearsay:
    def __init__(self, fleet: Fleet, size: int, prefix: Sequence[str]) -> None:
        self.agents = [fleet.add(prefix=prefix).start() for _ in range(size)]
        fleet.await_counts(size, size)
        self.agents[0].ask("watch", "add", "slow", "p99(latency) > 1000", "--rows", 100)
        for agent in self.agents:
            rows = "".join(f"{random.lognormvariate(3, 0.5)}\n" for _ in range(100))
            agent.ask("send", "latency", "-", stdin="value\n" + rows)
        fleet.await_state("ok")

    def pids(self) -> list[int]:
        return [agent.process.pid for agent in self.agents]

    def statuses(self) -> dict[str, str]:
        return {member["name"]: member["status"] for member in self.agents[0].ask("members")["members"]}

    def kill(self, index: int) -> None:
        self.agents[index].end()

    def failures_logged(self) -> int:
        return sum(agent.log().count(": failed") for agent in self.agents)


class Serf:
    def __init__(self, stack: contextlib.ExitStack, folder: pathlib.Path, size: int, prefix: Sequence[str]) -> None:
        self.prefix, self.log = prefix, folder / "serf.log"
        self.processes: list[subprocess.Popen[bytes]] = []
        key = subprocess.run(["serf", "keygen"], capture_output=True, text=True, check=True).stdout.strip()
        log = stack.enter_context(open(self.log, "a"))
        for n in range(size):
            flags = [f"-node=n{n}", f"-bind=127.0.0.1:{17000 + n}", f"-rpc-addr=127.0.0.1:{18000 + n}",
                     f"-encrypt={key}", *(["-retry-join=127.0.0.1:17000", "-retry-interval=1s"] if n else [])]
            self.processes.append(subprocess.Popen([*prefix, "serf", "agent", *flags], stdout=log, stderr=log))
            stack.callback(self.kill, n)
        eventually(lambda: list(self.statuses().values()) == ["alive"] * size, 60)

    def pids(self) -> list[int]:
        return [process.pid for process in self.processes]

    def statuses(self) -> dict[str, str]:
        done = subprocess.run([*self.prefix, "serf", "members", "-rpc-addr=127.0.0.1:18000", "-format=json"],
                              capture_output=True, text=True)
        members = json.loads(done.stdout)["members"] if done.returncode == 0 else []
        return {member["name"]: member["status"] for member in members}

    def kill(self, index: int) -> None:
        self.processes[index].kill()
        self.processes[index].wait()

    def failures_logged(self) -> int:
        return self.log.read_text().count("EventMemberFailed")


def start_meter(cluster: Cluster) -> Callable[[], list[float]]:
    """The function that it returns gives bytes a second, milliseconds of CPU a second and MiB, for the mean agent."""
    pids = cluster.pids()

    def totals() -> tuple[float, int, float]:
        devices = pathlib.Path(f"/proc/{pids[0]}/net/dev").read_text().splitlines()
        sent = next(int(line.split()[1]) for line in devices if line.split()[0] == "lo:")
        return time.monotonic(), sent, sum(map(cpu_seconds, pids))

    before = totals()

    def read() -> list[float]:
        elapsed, sent, cpu = (after - first for after, first in zip(totals(), before))
        return [sent / elapsed / len(pids), 1000 * cpu / elapsed / len(pids),
                statistics.mean(memory_mib(pid, "Pss") for pid in pids)]

    return read


def crash_seconds(cluster: Cluster, victim: int) -> float:
    time.sleep(random.uniform(4, 5))
    cluster.kill(victim)
    began = time.monotonic()
    eventually(lambda: cluster.statuses()[f"n{victim}"] == "failed", 60)
    return time.monotonic() - began


def beside_serf() -> None:
    """idle cost and crash detection of encrypted agents, each kind in a network namespace of its own"""
    if os.geteuid() != 0 or not shutil.which("serf"):
        print("This needs root, and serf.")
        return
    lines: list[list[object]] = [["AGENTS", "", "HEARSAY", "SERF", "RATIO"]]
    for size in (16, 64):
        with contextlib.ExitStack() as stack:
            prefixes = [inside(stack.enter_context(namespace(kind))) for kind in "hs"]
            fleet = stack.enter_context(new_fleet())
            clusters: list[Cluster] = [Hearsay(fleet, size, prefixes[0]), Serf(stack, fleet.folder, size, prefixes[1])]
            time.sleep(SETTLE_S)
            meters = [start_meter(cluster) for cluster in clusters]
            time.sleep(IDLE_S)
            figures = [meter() for meter in meters]
            failures = [cluster.failures_logged() for cluster in clusters]
            for own, cluster in zip(figures, clusters):
                own.append(statistics.median(crash_seconds(cluster, victim + 1) for victim in range(CRASHES)))
            for name, ours, theirs in zip(["bytes/s", "CPU ms/s", "PSS MiB", "crash s"], *figures):
                lines.append([size, name, ours, theirs, theirs / ours])
            lines.append([size, "false failures", *failures, ""])
    print_table(lines)


def beside_simgrid() -> None:
    """lookups on a static ring of 100,000 nodes, beside SimGrid"""
    nodes, lookups = 100_000, 10
    runs = {"hearsay": run_program("bench_lookups", nodes, lookups)}
    if not (BIN / "bench_simgrid").exists():
        print("SimGrid is missing: install libsimgrid-dev.")
    else:
        flags = ["--cfg=network/model:Constant", "--cfg=contexts/guard-size:0", "--log=root.thres:warning"]
        for kib in (16, 8):
            stack = f"--cfg=contexts/stack-size:{kib}"
            runs[f"SimGrid, {kib} KiB stacks"] = run_program("bench_simgrid", nodes, lookups, stack, *flags)
    lines: list[list[object]] = [["", "MESSAGES", "EACH CPU-SECOND", "SET-UP S", "KIB A NODE"]]
    for name, run in runs.items():
        assert run["answered"] == nodes * lookups
        lines.append([name, run["messages"], round(run["messages"] / run["seconds"]),
                      run["all_seconds"] - run["seconds"], 1024 * run["peak_mib"] / nodes])
    print_table(lines)
