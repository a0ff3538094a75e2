"""Real agents on this machine, driven through the command line as a user would. For tests, benchmarks and tools."""

import json
import os
import pathlib
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Sequence
from typing import Any

ROOT = pathlib.Path(__file__).resolve().parents[1]
BIN = pathlib.Path(os.environ.get("HEARSAY_BIN", ROOT / "build" / "bin"))
HEARSAY = str(BIN / "hearsay")
DATA = pathlib.Path(os.environ.get("HEARSAY_DATA", ROOT.parent / "shared" / "data"))


def run(*words: object, stdin: str | None = None, env: dict[str, str] | None = None,
        prefix: Sequence[str] = ()) -> subprocess.CompletedProcess[str]:
    return subprocess.run([*prefix, HEARSAY, *map(str, words)], input=stdin, capture_output=True, text=True,
                          timeout=120, env={**os.environ, **(env or {})})


def ask(*words: object, stdin: str | None = None, prefix: Sequence[str] = ()) -> Any:
    done = run(*words, "--json", stdin=stdin, prefix=prefix)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(*words: object, status: int = 2, stdin: str | None = None) -> str:
    done = run(*words, stdin=stdin)
    assert (done.returncode, done.stdout) == (status, ""), done.stderr
    assert done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def eventually(condition: Callable[[], object], within: float) -> None:
    deadline = time.monotonic() + within
    while not condition():
        assert time.monotonic() < deadline, f"still false after {within} s"
        time.sleep(0.05)


def udp_to(address: str) -> socket.socket:
    host, port = address.rsplit(":", 1)
    client = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    client.connect((host, int(port)))
    return client


def cpu_seconds(pid: int) -> float:
    tasks = pathlib.Path(f"/proc/{pid}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def memory_mib(pid: int, kind: str = "Rss") -> float:
    lines = pathlib.Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(kind + ":")) / 1024


class Agent:
    process: subprocess.Popen[bytes]

    def __init__(self, folder: pathlib.Path, name: str, flags: list[object], host: str, prefix: Sequence[str]) -> None:
        self.name, self.flags, self.prefix = name, flags, prefix
        self.state_dir, self.log_file = folder / name, folder / f"{name}.log"
        self.bind, self.http, self.statsd = f"{host}:0", "127.0.0.1:0", ""

    def command(self) -> list[object]:
        return ["agent", "--name", self.name, "--bind", self.bind, "--http", self.http,
                "--state-dir", self.state_dir, *self.flags]

    def start(self) -> "Agent":
        with open(self.log_file, "a") as log:
            self.process = subprocess.Popen([*self.prefix, HEARSAY, *map(str, self.command()), "--json"],
                                            stdout=subprocess.PIPE, stderr=log)
        assert self.process.stdout
        with self.process.stdout as output:
            line = output.readline()
        assert line, self.log()
        listening = json.loads(line)
        self.http, self.statsd = listening["http"], listening["statsd"]
        if not listening["bind"].startswith("inbox:"):
            self.bind = listening["bind"]
        return self

    def is_running(self) -> bool:
        return hasattr(self, "process") and self.process.poll() is None

    def end(self, how: int = signal.SIGKILL) -> int:
        self.process.send_signal(how)
        return self.process.wait(10)

    def log(self) -> str:
        return self.log_file.read_text()

    def ask(self, *words: object, stdin: str | None = None) -> Any:
        return ask(*words, "--agent", self.http, stdin=stdin, prefix=self.prefix)

    def get(self, path: str) -> Any:
        with urllib.request.urlopen(f"http://{self.http}{path}") as response:
            return json.load(response)

    def refusal(self, *words: object, status: int = 2, stdin: str | None = None) -> str:
        return refusal(*words, "--agent", self.http, status=status, stdin=stdin)

    def state(self) -> str:
        return str(self.ask("watch", "list")["watches"][0]["state"])

    def counts(self) -> tuple[int, int]:
        coverage = self.ask("watch", "list")["coverage"]
        return coverage["nodes"], coverage["expected"]


class Fleet:
    """Ends its agents when its `with` block does."""

    def __init__(self, folder: pathlib.Path) -> None:
        self.folder = folder
        self.agents: list[Agent] = []
        self.key = self.secret("fleet.key")

    def __enter__(self) -> "Fleet":
        return self

    def __exit__(self, *error: object) -> None:
        for agent in self.running():
            agent.end()

    def secret(self, name: str) -> pathlib.Path:
        (self.folder / name).touch(0o600)
        (self.folder / name).write_text(run("keygen").stdout)
        return self.folder / name

    def add(self, *flags: object, name: str = "", host: str = "127.0.0.1", joins: bool = True,
            prefix: Sequence[str] = ()) -> Agent:
        seed = ["--join", self.agents[0].bind] if self.agents and joins else []
        name = name or f"n{len(self.agents)}"
        self.agents.append(Agent(self.folder, name, ["--key-file", self.key, *seed, *flags], host, prefix))
        return self.agents[-1]

    def start(self, size: int, *flags: object) -> list[Agent]:
        for _ in range(size):
            self.add(*flags).start()
        self.await_counts(len(self.agents), len(self.agents))
        return self.agents

    def running(self) -> list[Agent]:
        return [agent for agent in self.agents if agent.is_running()]

    def await_counts(self, nodes: int, expected: int, within: float = 10) -> None:
        eventually(lambda: all(agent.counts() == (nodes, expected) for agent in self.running()), within)

    def await_state(self, state: str, within: float = 5) -> None:
        eventually(lambda: all(agent.state() == state for agent in self.running()), within)

    def await_states(self, by_name: dict[str, str], within: float = 5) -> None:
        def states(agent: Agent) -> dict[str, str]:
            return {watch["name"]: watch["state"] for watch in agent.ask("watch", "list")["watches"]}

        eventually(lambda: all(states(agent) == by_name for agent in self.running()), within)
