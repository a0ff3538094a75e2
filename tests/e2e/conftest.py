"""Real agents on loopback, driven through the command line as a user would."""

import json
import os
import pathlib
import signal
import subprocess
import time

import pytest

ROOT = pathlib.Path(__file__).resolve().parents[2]
BIN = pathlib.Path(os.environ.get("HEARSAY_BIN", ROOT / "build" / "bin"))
HEARSAY = str(BIN / "hearsay")


def run(*words, stdin=None, env=None):
    return subprocess.run([HEARSAY, *map(str, words)], input=stdin, capture_output=True, text=True, timeout=120,
                          env={**os.environ, **(env or {})})


def ask(*words, stdin=None):
    done = run(*words, "--json", stdin=stdin)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(*words, status=2, stdin=None):
    done = run(*words, stdin=stdin)
    assert (done.returncode, done.stdout) == (status, ""), done.stderr
    assert done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def eventually(condition, within):
    deadline = time.monotonic() + within
    while not condition():
        assert time.monotonic() < deadline, f"still false after {within} s"
        time.sleep(0.05)


class Agent:
    def __init__(self, folder, name, flags, host):
        self.name, self.flags = name, flags
        self.state_dir, self.log_file = folder / name, folder / f"{name}.log"
        self.bind, self.http = f"{host}:0", "127.0.0.1:0"
        self.process = None

    def command(self):
        return ["agent", "--name", self.name, "--bind", self.bind, "--http", self.http,
                "--state-dir", self.state_dir, *self.flags]

    def start(self):
        with open(self.log_file, "a") as log:
            self.process = subprocess.Popen([HEARSAY, *map(str, self.command()), "--json"],
                                            stdout=subprocess.PIPE, stderr=log)
        with self.process.stdout as output:
            listening = json.loads(output.readline() or pytest.fail(self.log()))
        self.bind, self.http = listening["bind"], listening["http"]
        return self

    def end(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        return self.process.wait(10)

    def log(self):
        return self.log_file.read_text()

    def ask(self, *words, stdin=None):
        return ask(*words, "--agent", self.http, stdin=stdin)

    def refusal(self, *words, **options):
        return refusal(*words, "--agent", self.http, **options)

    def state(self):
        return self.ask("watch", "list")["watches"][0]["state"]

    def counts(self):
        coverage = self.ask("watch", "list")["coverage"]
        return coverage["nodes"], coverage["expected"]


class Fleet:
    def __init__(self, folder):
        self.folder, self.agents = folder, []
        self.key = self.secret("fleet.key")

    def secret(self, name):
        (self.folder / name).write_text(run("keygen").stdout)
        return self.folder / name

    def add(self, *flags, name=None, host="127.0.0.1", joins=True):
        seed = ["--join", self.agents[0].bind] if self.agents and joins else []
        agent = Agent(self.folder, name or f"n{len(self.agents)}", ["--key-file", self.key, *seed, *flags], host)
        self.agents.append(agent)
        return agent

    def start(self, size):
        for _ in range(size):
            self.add().start()
        self.await_counts(size, size)
        return self.agents

    def running(self):
        return [agent for agent in self.agents if agent.process and agent.process.poll() is None]

    def await_counts(self, nodes, expected, within=10):
        eventually(lambda: all(agent.counts() == (nodes, expected) for agent in self.running()), within)

    def await_state(self, state, within=5):
        eventually(lambda: all(agent.state() == state for agent in self.running()), within)

    def await_states(self, by_name, within=5):
        def states(agent):
            return {watch["name"]: watch["state"] for watch in agent.ask("watch", "list")["watches"]}

        eventually(lambda: all(states(agent) == by_name for agent in self.running()), within)


@pytest.fixture
def fleet(tmp_path):
    made = Fleet(tmp_path)
    yield made
    for agent in made.running():
        agent.end()


@pytest.fixture(scope="session")
def data():
    folder = pathlib.Path(os.environ.get("HEARSAY_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("the public data sets are absent; point HEARSAY_DATA at them (see docs/testing.md)")
    return folder
