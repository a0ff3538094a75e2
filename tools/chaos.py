"""usage: sudo ./run chaos [MINUTES [SEED]]

Runs 32 real agents, each in a network namespace of its own, under steady load and one fault after another. No agent may
die, count a node twice or grow, and in the end all must agree and hold every edit that they acknowledged. The seed
repeats the choice of faults, but not their exact timing."""

import collections
import contextlib
import functools
import heapq
import http.client
import itertools
import json
import pathlib
import random
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from typing import Any

from agents import Agent, Fleet, eventually, memory_mib, udp_to
from namespaces import Router, entered, inside

SIZE = 32
NEVER_KILLED = 8  # Their memory is followed from start to end.
SMALL_DISKS = range(4, 12)
MOST_GROWTH_MIB = 0.5
EDITED = 400  # Each edit replaces the next of so many watches, so that their number stays the same.
WATCHES = {"slow": {"rule": "p99(latency) > 300", "window": "20s", "for": "2s"},
           "by_route": {"rule": "mean(latency) > 150", "window": "20s", "by": "route"},
           "model": {"rule": "r2(grid, y ~ x) < 0.5", "rows": 50, "refit": True}}


class Machine:
    def __init__(self, agent: Agent, namespace: str) -> None:
        self.agent, self.namespace = agent, namespace
        self.is_up = self.is_paused = self.is_full = False
        self.memory: list[float] = []

    def start(self) -> None:
        self.agent.start()
        with entered(self.namespace):
            self.statsd = udp_to(self.agent.statsd)
        self.is_up = True

    def kill(self) -> None:
        self.is_up = self.is_paused = False
        self.agent.end()

    def pause(self, is_paused: bool) -> None:
        if self.is_up:
            self.is_paused = is_paused
            self.agent.process.send_signal(signal.SIGSTOP if is_paused else signal.SIGCONT)

    def fill_disk(self, is_full: bool) -> None:
        self.is_full = is_full
        ballast = self.agent.state_dir / "ballast"
        with contextlib.suppress(OSError):
            ballast.write_bytes(bytes(8 << 20)) if is_full else ballast.unlink()

    def request(self, method: str, path: str, body: str = "", patience: float = 10) -> tuple[int, Any]:
        """The status is 0 if a fault cut it short."""
        with contextlib.closing(http.client.HTTPConnection(self.agent.http, timeout=patience)) as connection:
            try:
                with entered(self.namespace):
                    connection.request(method, path, body)
                response = connection.getresponse()
                return response.status, json.load(response)
            except (OSError, http.client.HTTPException):
                return 0, None


class Load(threading.Thread):
    """For each agent and second, 1,000 StatsD lines and 10 rows."""

    def __init__(self, machines: list[Machine]) -> None:
        super().__init__(daemon=True)
        self.machines, self.is_slow, self.slope = machines, False, 2

    def run(self) -> None:
        for tick in itertools.count():
            began = time.monotonic()
            scale = 50 if self.is_slow else 10
            lines = "".join(f"latency:{random.gammavariate(4, scale):.1f}|ms|#route:r{n % 5}\n" for n in range(250))
            rows = "x,y\n" + "".join(f"{x},{self.slope * x + random.gauss(0, 1)}\n" for x in range(10))
            for number, machine in enumerate(self.machines):
                if machine.is_up and not machine.is_paused:
                    with contextlib.suppress(OSError):
                        machine.statsd.send(lines.encode())
                    if (number + tick) % 4 == 0:
                        machine.request("POST", "/v1/streams/grid/rows", rows, patience=0.2)
            time.sleep(max(0, began + 0.25 - time.monotonic()))


class Trial:
    def __init__(self, fleet: Fleet, machines: list[Machine], router: Router, seed: int) -> None:
        self.fleet, self.machines, self.router, self.random = fleet, machines, router, random.Random(seed)
        self.load = Load(machines)
        self.cures: list[tuple[float, int, Callable[[], object]]] = []
        self.counts: collections.Counter[str] = collections.Counter()
        self.acknowledged: dict[str, str] = {}
        self.edits = itertools.count(1)
        self.wrongs: list[str] = []
        self.askers: list[threading.Thread] = []

    def later(self, least: float, most: float, cure: Callable[[], object]) -> None:
        heapq.heappush(self.cures, (time.monotonic() + self.random.uniform(least, most), self.counts.total(), cure))

    def meanwhile(self, work: Callable[[], None]) -> None:
        self.askers.append(threading.Thread(target=work))
        self.askers[-1].start()

    def edit(self, machine: Machine) -> None:
        number = next(self.edits)
        name, rule = f"edit{number % EDITED}", f"sum(edited) > {number}"
        self.acknowledged.pop(name, None)

        def put() -> None:
            status, answer = machine.request("PUT", f"/v1/watches/{name}", json.dumps({"rule": rule}))
            self.counts["edits refused for a full disk"] += status == 507
            # A lone holder may yet lose its disk.
            if status == 200 and answer["coverage"]["reporting"] > 2:
                self.acknowledged[name] = rule

        self.meanwhile(put)

    def count_members(self, machine: Machine) -> None:
        status, answer = machine.request("GET", "/v1/members")
        if status == 200:
            self.counts["member lists checked"] += 1
            if answer["coverage"]["nodes"] != sum(member["status"] == "alive" for member in answer["members"]):
                self.wrongs.append(f"{machine.agent.name} counted a node twice: {answer}")

    def kill(self, machine: Machine) -> str:
        self.edit(machine)
        time.sleep(self.random.uniform(0, 0.005))
        machine.kill()
        loses_disk = self.random.random() < 0.1 and not machine.agent.state_dir.is_mount()
        if loses_disk:
            shutil.rmtree(machine.agent.state_dir)

        def restart() -> None:
            machine.fill_disk(False)
            machine.start()

        self.later(0, 30, restart)
        return "kills that lost the disk" if loses_disk else "kills amid an edit"

    def cut(self) -> str:
        side = set(self.random.sample(range(SIZE), self.random.randint(1, SIZE // 2)))
        pairs = [(a, b) for a in range(SIZE) for b in range(SIZE) if a != b]
        cuts: list[tuple[str, list[tuple[int, int]]]] = [
            ("partitions", [(a, b) for a, b in pairs if (a in side) != (b in side)]),
            ("one-way cuts", [(a, b) for a, b in pairs if a in side and b not in side]),
            ("cuts of pairs", [pair for a, b in self.random.sample(pairs, 100) for pair in [(a, b), (b, a)]]),
            ("spells of loss", [])]
        kind, broken = self.random.choice(cuts)
        self.router.filter(broken, loss_percent=self.random.randint(0, 5) if broken else self.random.randint(5, 30))
        self.later(10, 50, self.router.mend)
        return kind

    def strike(self) -> str:
        number, roll = self.random.randrange(SIZE), self.random.random()
        machine, small = self.machines[number], self.machines[self.random.choice(SMALL_DISKS)]
        if roll < 0.35 and number >= NEVER_KILLED and machine.is_up:
            return self.kill(machine)
        if roll < 0.55 and machine.is_up:
            machine.pause(True)
            self.later(0.5, 15, lambda: machine.pause(False))
            return "pauses"
        if roll < 0.65 and small.is_up and not small.is_full:
            small.fill_disk(True)
            self.edit(small)
            self.later(10, 40, lambda: small.fill_disk(False))
            return "full disks"
        if roll < 0.85 and not self.router.is_filtering:
            return self.cut()
        self.load.is_slow, self.load.slope = self.random.random() < 0.4, self.random.choice([-2, 2])
        return "changes of load"

    def suffer(self, minutes: float) -> None:
        for name, watch in (WATCHES | {f"edit{n}": {"rule": "sum(edited) > 0"} for n in range(EDITED)}).items():
            assert self.machines[0].request("PUT", f"/v1/watches/{name}", json.dumps(watch))[0] == 200
        self.load.start()
        end = time.monotonic() + 60 * minutes
        for second in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
            while self.cures and self.cures[0][0] < time.monotonic():
                heapq.heappop(self.cures)[2]()
            for machine in self.machines:
                assert machine.agent.is_running() == machine.is_up, machine.agent.log()[-2000:]
            for machine in self.machines[:NEVER_KILLED]:
                machine.memory.append(memory_mib(machine.agent.process.pid, "Anonymous"))
            if second % 15 == 1:
                self.edit(self.random.choice(self.machines))
            if second % 3 == 0:
                self.counts[self.strike()] += 1
            self.meanwhile(functools.partial(self.count_members, self.random.choice(self.machines)))
            if second % 60 == 0:
                print(f"{end - time.monotonic():5.0f} s to go; memory is up to",
                      f"{max(machine.memory[-1] for machine in self.machines[:NEVER_KILLED]):.2f} MiB", flush=True)
            time.sleep(1)
        for _, _, cure in sorted(self.cures):
            cure()
        for asker in self.askers:
            asker.join()

    def await_state(self, state: str) -> None:
        def shows(machine: Machine) -> bool:
            return any(watch["name"] == "slow" and watch["state"] == state
                       for watch in machine.request("GET", "/v1/watches")[1]["watches"])

        self.load.is_slow = state == "firing"
        # An alert outlasts a blamed node that lost its disk by five minutes.
        eventually(lambda: all(map(shows, self.machines)), 360)

    def examine(self) -> None:
        began = time.monotonic()
        self.fleet.await_counts(SIZE, SIZE, within=120)
        print(f"\nAll {SIZE} agents counted each other {time.monotonic() - began:.0f} s after the last fault.")
        assert not self.wrongs, self.wrongs
        for state in "firing", "ok":
            self.await_state(state)
        for number, machine in enumerate(self.machines):
            rules = {watch["name"]: watch["rule"] for watch in machine.agent.ask("watch", "list")["watches"]}
            assert self.acknowledged.items() <= rules.items(), machine.agent.name
            machine.agent.ask("send", "last", "-", stdin=f"value\n{number + 1}\n")
        for machine in self.machines:
            answer = machine.agent.ask("quantile", "last")
            assert (answer["count"], answer["min"], answer["max"]) == (SIZE, 1, SIZE), answer
        self.counts["acknowledged edits, all held"] = len(self.acknowledged)
        for what, count in sorted(self.counts.items()):
            print(f"{count:6} {what}")

        quarters = [[statistics.median(machine.memory[len(machine.memory) * n // 4:len(machine.memory) * (n + 1) // 4])
                     for n in range(4)] for machine in self.machines[:NEVER_KILLED]]
        worst = max(quarters, key=lambda medians: medians[3] - medians[1])
        print("Private memory of the agent that grew most, by quarter:", *(f"{mib:.2f}" for mib in worst), "MiB")
        assert worst[3] - worst[1] < MOST_GROWTH_MIB


def main(minutes: str = "20", seed: str = "1") -> None:
    with contextlib.ExitStack() as stack:
        folder = pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for number in SMALL_DISKS:
            disk = folder / f"n{number}"
            disk.mkdir()
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m,mode=700", "small", disk], check=True)
            stack.callback(functools.partial(subprocess.run, ["umount", disk]))
        router = Router(stack, SIZE)
        fleet = stack.enter_context(Fleet(folder))
        machines = []
        for number, name in enumerate(router.hosts):
            agent = fleet.add("--statsd", "127.0.0.1:0", host=router.address_of(number), prefix=inside(name))
            machines.append(Machine(agent, name))
            machines[-1].start()
        fleet.await_counts(SIZE, SIZE, within=60)
        trial = Trial(fleet, machines, router, int(seed))
        trial.suffer(float(minutes))
        trial.examine()


if __name__ == "__main__":
    main(*sys.argv[1:])
