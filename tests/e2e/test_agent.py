import http.client
import json
import random
import shutil
import signal
import socket
import subprocess
import threading

import pytest

from agents import HEARSAY, ask, eventually, refusal, run

RULE = "r2(s, y ~ x) < 0.5"
GOOD = "x,y\n" + "".join(f"{i},{2 * i + i % 3}\n" for i in range(40))


def request(agent, method, path, body=None, headers=None):
    connection = http.client.HTTPConnection(agent.http, timeout=10)
    connection.request(method, path, body, headers or {})
    response = connection.getresponse()
    return response.status, json.loads(response.read())


def test_a_wrong_key_is_named_and_a_corrected_one_joins(fleet):
    first, = fleet.start(1)
    second = fleet.add("--key-file", fleet.secret("other.key"))
    second.flags = second.flags[2:]
    second.start()
    eventually(lambda: "another fleet key" in first.log() and "same key" in second.log(), 10)
    assert first.ask("status")["rejected"]["wrong_key"] > 0
    assert "not joined" in second.refusal("watch", "add", "w", RULE, status=1)
    assert second.end(signal.SIGTERM) == 0
    second.flags = ["--key-file", fleet.key, "--join", first.bind]
    second.start()
    fleet.await_counts(2, 2)


def test_joins_by_name_and_waits_for_a_seed_that_starts_later(fleet):
    seed = fleet.add().start()
    seed.end()
    late = fleet.add("--join", seed.bind.replace("127.0.0.1", "localhost"), joins=False).start()
    assert late.ask("status")["joined"] is False
    seed.start()
    fleet.await_counts(2, 2)


def test_ipv6(fleet):
    try:
        socket.socket(socket.AF_INET6, socket.SOCK_DGRAM).bind(("::1", 0))
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    for _ in range(3):
        fleet.add(host="[::1]").start()
    fleet.await_counts(3, 3)
    assert all(member["address"].startswith("[::1]:") for member in fleet.agents[1].ask("members")["members"])


def test_a_cloned_state_folder_stops_the_clone_and_names_both_addresses(fleet):
    _, original, _ = fleet.start(3)
    clone = fleet.add()
    shutil.copytree(original.state_dir, clone.state_dir)
    clone.start()
    assert clone.process.wait(20) == 1
    for log in clone.log(), original.log():
        assert f"the agents at {original.bind} and {clone.bind} have the same id" in log
    fleet.await_counts(3, 3)


def test_stop_leave_and_retire(fleet):
    agents = fleet.start(4)
    assert agents[1].end(signal.SIGTERM) == 0
    fleet.await_counts(3, 4, within=4)
    agents[2].ask("leave")
    assert agents[2].process.wait(5) == 0
    fleet.await_counts(2, 3)
    assert "is alive" in agents[0].refusal("retire", "n3", status=1)
    assert "no member" in agents[0].refusal("retire", "n9")
    agents[0].ask("retire", "n1")
    fleet.await_counts(2, 2)
    assert [member["status"] for member in agents[3].ask("members")["members"]] == ["alive", "left", "left", "alive"]
    assert agents[0].ask("lookup", "a key")["node"] == agents[3].ask("lookup", "a key")["node"]


def test_no_acknowledged_rule_is_lost_to_a_kill_at_any_moment(fleet):
    agent, = fleet.start(1)
    acknowledged = set()
    dice = random.Random(1)
    for life in range(15):
        threading.Timer(dice.uniform(0.01, 0.08), agent.process.kill).start()
        try:
            for number in range(60):
                if request(agent, "PUT", f"/v1/watches/{life}-{number}", json.dumps({"rule": RULE}))[0] == 200:
                    acknowledged.add(f"{life}-{number}")
        except (OSError, http.client.HTTPException, ValueError):
            pass
        agent.process.wait(5)
        agent.start()
        assert acknowledged <= {watch["name"] for watch in agent.ask("watch", "list")["watches"]}
    assert len(acknowledged) > 5


def test_a_state_that_cannot_be_written_is_not_acknowledged(fleet):
    agent, = fleet.start(1)
    (agent.state_dir / "state.new").mkdir()
    assert "would forget it" in agent.refusal("watch", "add", "w", RULE, status=1)
    assert "state.new" in agent.ask("status")["storage_error"]


def test_startup_problems_are_named_and_lose_nothing(fleet):
    agent, = fleet.start(1)
    rival = fleet.add()
    rival.bind = agent.bind
    assert "already in use" in refusal(*rival.command(), status=1)
    rival.bind, rival.state_dir = "127.0.0.1:0", agent.state_dir
    assert "another agent is using" in refusal(*rival.command(), status=1)
    assert "needs a fleet key" in refusal("agent", "--bind", "0.0.0.0:0", "--state-dir", fleet.folder / "x")
    rival.http = "0.0.0.0:0"
    assert "needs a token" in refusal(*rival.command())
    assert "holds no fleet key" in refusal("agent", "--key-file", agent.log_file)

    agent.end()
    assert "no agent answers" in agent.refusal("members", status=1)
    file = agent.state_dir / "state"
    whole = file.read_bytes()
    for damaged, words in [(whole[:-1], "is damaged"), (b"", "is damaged"),
                           (whole.replace(b"state 1 ", b"state 2 "), "later version")]:
        file.write_bytes(damaged)
        assert words in refusal(*agent.command(), status=1)
        assert file.read_bytes() == damaged


def test_config_file(fleet):
    config = fleet.folder / "agent.toml"
    config.write_text('key_file = "fleet.key"\nname = "overridden"\nleave_on_stop = true\n[labels]\nsite = "cork"\n')
    first, = fleet.start(1)
    second = fleet.add()
    second.flags = ["--config", config, "--join", first.bind, "--label", "tier=edge"]
    second.start()
    fleet.await_counts(2, 2)
    member = first.ask("members")["members"][1]
    assert (member["name"], member["labels"]) == ("n1", {"site": "cork", "tier": "edge"})
    second.end(signal.SIGTERM)
    fleet.await_counts(1, 1)
    for text, words in [("nmae = 'x'", "unknown setting 'nmae'"), ("http = 80", "text in quotes"), ("\n=", "line 2")]:
        config.write_text(text)
        assert words in refusal("agent", "--config", config)


def test_a_token_guards_the_api(fleet):
    token = fleet.secret("token")
    agent = fleet.add("--token-file", token).start()
    assert request(agent, "GET", "/healthz")[0] == 200
    assert request(agent, "GET", "/v1/status", headers={"Authorization": "Bearer wrong"})[0] == 401
    assert "--token-file" in agent.refusal("status", status=1)
    assert agent.ask("status", "--token-file", token)["name"] == "n0"
    assert run("status", env={"HEARSAY_AGENT": agent.http, "HEARSAY_TOKEN": token.read_text()}).returncode == 0
    assert token.read_text().strip() not in agent.log()


def test_http_refusals(fleet):
    agent, = fleet.start(1)
    assert request(agent, "POST", "/v1/leave", headers={"Origin": "https://elsewhere.example"})[0] == 403
    assert request(agent, "GET", "/v1/status", headers={"Host": "127.0.0.1.elsewhere.example"})[0] == 403
    assert request(agent, "GET", "/v1/nothing")[0] == 404
    assert request(agent, "GET", "/v1/leave")[0] == 405
    assert request(agent, "PUT", "/v1/watches/w", "")[0] == 400
    assert request(agent, "PUT", "/v1/watches/w", json.dumps({"rule": RULE, "windo": "1m"}))[0] == 400


def test_watch_and_send_mistakes_are_named(fleet):
    agent, = fleet.start(1)
    assert "expected ')'" in agent.refusal("watch", "add", "w", "r2(s, y ~ x < 0.5")
    assert "no watch named 'w'" in agent.refusal("watch", "show", "w")
    assert "no column of numbers" in run("send", "s", "-", "--agent", agent.http, stdin="a,b\nx,y\n").stderr
    agent.ask("watch", "add", "w", RULE, "--rows", 100)
    assert "0 rows" in agent.refusal("watch", "refit", "w", status=1)
    assert "no column 'y'; its columns are 'x', 'z'" in agent.refusal("send", "s", "-", stdin="x,z\n1,2\n")
    assert "row 2: '3 kW'" in agent.refusal("send", "s", "-", stdin="x,y\n1,2\n3 kW,4\n")
    assert agent.ask("watch", "show", "w")["rows"] == 0
    assert agent.ask("send", "s", "-", stdin=GOOD + "NaN,1\n2,\n") == {"accepted": 40, "skipped": 2}
    assert agent.ask("watch", "add", "w", RULE, "--rows", 100)["change"] == "unchanged"
    assert agent.ask("watch", "show", "w")["rows"] == 40


def test_a_fitted_file_is_a_model_and_events_follow_a_live_pipe(fleet):
    first, second = fleet.start(2)
    name = "a/b ?<é>%"
    model = fleet.folder / "model.json"
    model.write_text(json.dumps(ask("fit", "regression", "-", "y ~ x", stdin=GOOD)))
    first.ask("watch", "add", name, RULE, "--model", model, "--rows", 40, "--for", "0s")
    follow = [HEARSAY, "events", "--follow", "--json", "--agent", second.http]
    follower = subprocess.Popen(follow, stdout=subprocess.PIPE)
    sender = subprocess.Popen([HEARSAY, "send", "s", "-", "--agent", first.http], stdin=subprocess.PIPE, text=True)
    try:
        for text, state in [(GOOD, "ok"), ("".join(f"{i},{-i}\n" for i in range(40)), "firing")]:
            sender.stdin.write(text)
            sender.stdin.flush()
            fleet.await_state(state)
        events = (json.loads(line) for line in follower.stdout)
        assert next(event for event in events if event["state"] == "firing")["subject"] == name
    finally:
        follower.kill()
        sender.kill()
    second.ask("watch", "rm", name)
    assert first.ask("watch", "list")["watches"] == []
