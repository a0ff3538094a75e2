import gzip
import json
import os
import pathlib
import signal
import subprocess

import numpy as np
import pytest

import oracle
from agents import BIN, HEARSAY, ask, eventually, refusal


def agents_under(folder):
    found = []
    for command in pathlib.Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if str(folder).encode() in command.read_bytes():
                found.append(command)
        except OSError:
            pass
    return found


def test_the_demo_alerts_refits_recovers_and_cleans_up(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    result = ask("demo")
    story = [event["event"] for event in result["events"] if event["event"] != "ok"]
    assert story == ["fitted", "ALERT", "refitted", "recovered"]
    assert result["data"] == "generated" and 0 < result["bytes"]["watch"] < result["row_bytes"]
    assert not agents_under(tmp_path) and not list(tmp_path.iterdir())


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_demo_leaves_no_agent(tmp_path, how):
    demo = subprocess.Popen([HEARSAY, "demo"], env={**os.environ, "TMPDIR": str(tmp_path)}, stdout=subprocess.DEVNULL)
    eventually(lambda: len(agents_under(tmp_path)) == 8, 10)
    demo.send_signal(how)
    demo.wait(10)
    eventually(lambda: not agents_under(tmp_path), 5)


def test_one_seed_gives_one_trace_in_two_processes():
    def trace(seed):
        lines = subprocess.run([BIN / "campaign", str(seed), "4"], capture_output=True, text=True, check=True).stdout
        return lines.split("trace ")[1].split()[0]

    assert trace(11) == trace(11) != trace(21)


def test_fit_matches_numpy_in_every_format(tmp_path):
    rows = np.random.default_rng(1).uniform(1, 9, (500, 3))
    text = oracle.as_csv("aby", rows)
    lines = "".join(json.dumps(dict(zip("aby", row))) + "\n" for row in rows.tolist())
    (tmp_path / "t.jsonl.gz").write_bytes(gzip.compress(lines[:999].encode()) + gzip.compress(lines[999:].encode()))
    terms = np.column_stack([np.log(rows[:, 0]), rows[:, 1] ** 2, rows[:, 2]])
    for source in "-", tmp_path / "t.jsonl.gz":
        result = ask("fit", "regression", source, "y ~ log(a) + b^2", stdin=text)
        assert list(result["coefficients"]) == ["intercept", "log(a)", "b^2"]
        assert list(result["coefficients"].values()) == pytest.approx(oracle.fit(terms), rel=1e-10)
        assert result["r2"] == pytest.approx(oracle.r2(terms, oracle.fit(terms)))
    (tmp_path / "cut.gz").write_bytes(gzip.compress(text.encode())[:-20])
    assert "cut short" in refusal("fit", "regression", tmp_path / "cut.gz", "y ~ a")


def test_fit_weighs_skips_and_names_dropped_features():
    text = "x,twice,k,y,w\n1,2,5,1,1\n2,4,5,3,3\n3,6,5,2,1\n3,6,5,4,1\n,8,5,9,1\n"
    result = ask("fit", "regression", "-", "y ~ x + twice + k", "--weight-column", "w", stdin=text)
    repeated = np.array([[1, 1], [2, 3], [2, 3], [2, 3], [3, 2], [3, 4.0]])
    assert list(result["coefficients"].values()) == pytest.approx([*oracle.fit(repeated), 0, 0])
    assert (result["rows"], result["skipped"]) == (4, 1)
    assert result["dropped"] == [{"feature": "twice", "reason": "collinear with x"},
                                 {"feature": "k", "reason": "constant"}]
    assert "line 2 has no usable 'y'" in refusal("fit", "regression", "-", "y ~ x", stdin="x,y\n1,a\n2,b\n")


def test_fit_streams_in_constant_memory():
    def peak_kib(blocks):
        fit = subprocess.Popen([HEARSAY, "fit", "regression", "-", "y ~ x"],
                               stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        fit.stdin.write(b"x,y\n")
        for _ in range(blocks):
            fit.stdin.write(b"1.25,2.5\n2.5,4.75\n" * 50_000)
        status = pathlib.Path(f"/proc/{fit.pid}/status").read_text()
        fit.communicate()
        return int(status.split("VmHWM:")[1].split()[0])

    assert peak_kib(60) < peak_kib(3) + 2048
