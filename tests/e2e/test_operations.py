import os
import signal
import socket
import subprocess
import time

from agents import HEARSAY, ask, eventually, refusal, run, udp_to
from servers import certificate, fetch

WATCHES = """
[watch.slow]
rule = "p99(api.latency) > 300"
for = "1m"

[watch."power model"]
rule = "r2(rack, watts ~ load) < 0.8"
rows = 100
model = { intercept = 100, load = 20.5 }
"""


def changes(agent, file, *flags):
    return {change["name"]: change["change"] for change in agent.ask("watch", "apply", file, *flags)["changes"]}


def test_apply_makes_the_fleet_match_a_file_and_a_bad_file_changes_nothing(fleet, tmp_path):
    first, second = fleet.start(2)
    first.ask("watch", "add", "old", "mean(x) > 1")
    first.ask("watch", "add", "slow", "p99(api.latency) > 200")
    file = tmp_path / "watches.toml"
    file.write_text(WATCHES)
    plan = {"old": "removed", "slow": "replaced", "power model": "added"}
    assert changes(first, file, "--dry-run") == changes(first, file) == plan
    assert changes(second, file) == {"slow": "unchanged", "power model": "unchanged"}
    file.write_text(WATCHES.replace("20.5", "21"))
    assert changes(second, file)["power model"] == "replaced"
    assert first.ask("watch", "show", "power model")["model"]["coefficients"]["load"] == 21

    for text, cause in [("", "no [watch.NAME]"), (WATCHES.replace("for =", "fro ="), "'slow'"),
                        (WATCHES.replace("watch.slow", "wacth.slow"), "wacth"), ("[watch]\nrule = 'x'", "as a table"),
                        ("[[watch]]\nname='a'\nrule='sum(x)>1'\n" * 2, "twice")]:
        file.write_text(text)
        assert cause in first.refusal("watch", "apply", file)
    assert len(second.ask("watch", "list")["watches"]) == 2
    file.write_text("[watch]")
    assert set(changes(first, file).values()) == {"removed"}


def test_keys_rotate_with_no_gap_past_a_restart_and_a_node_that_was_away(fleet):
    first, second, away = fleet.start(3)
    (old,) = first.ask("keys", "list")["keys"]
    away.end(signal.SIGTERM)
    new = fleet.secret("new.key")
    assert "not installed" in first.refusal("keys", "use", new)
    first.ask("keys", "install", new)
    assert "is in use" in first.refusal("keys", "remove", old["id"])
    second.ask("keys", "use", new)
    assert "only 2 of 3" in first.refusal("keys", "remove", old["id"], status=1)
    away.start()
    fleet.await_counts(3, 3)
    (kept,) = first.ask("keys", "remove", fleet.key)["keys"]
    assert kept["in_use"] and kept != old and away.ask("keys", "list")["coverage"]["reporting"] == 3
    assert "n1: failed" not in first.log() and "n0: failed" not in second.log()

    for agent in fleet.agents:
        agent.end()
        agent.start()
    fleet.await_counts(3, 3)
    assert "key_file_outdated" in away.log()
    outsider = fleet.add().start()
    eventually(lambda: "wrong_key" in first.log(), 5)
    outsider.end()
    fleet.key.write_text(new.read_text())
    outsider.start()
    fleet.await_counts(4, 4)
    assert not any(new.read_text().strip() in agent.log() for agent in fleet.agents)
    assert (first.state_dir / "state").stat().st_mode & 0o077 == 0


def test_tokens_tls_and_reload(fleet, tmp_path):
    writer, reader, files = fleet.secret("write"), fleet.secret("read"), certificate(tmp_path, "agent")
    config = tmp_path / "agent.toml"
    config.write_text('token_file = "write"\nread_token_file = "read"\n')
    agent = fleet.add("--config", config).start()
    assert fetch(f"http://{agent.http}/metrics")[0] == 401 and fetch(f"http://{agent.http}/")[0] == 200
    assert agent.ask("members", "--token-file", reader)["members"]
    assert "only reads" in agent.refusal("watch", "add", "w", "sum(x) > 1", "--token-file", reader, status=1)
    agent.ask("watch", "add", "w", "sum(x) > 1", "--token-file", writer)

    def reload(text, outcome):
        config.write_text(text)
        agent.process.send_signal(signal.SIGHUP)
        eventually(lambda: outcome in agent.log(), 5)

    reload("token_fiel = 1", "not_reloaded")
    assert fetch(f"http://{agent.http}/metrics")[0] == 401
    reload('token_file = "read"\ntls_cert_file = "agent.pem"\ntls_key_file = "agent.key"\nprofile = "wan"',
           ": reloaded")
    assert "profile will change only with a restart" in agent.log()
    secure = ["--agent", f"https://{agent.http}", "--token-file"]
    assert ask("watch", "rm", "w", *secure, reader, "--ca-file", files[0])["change"] == "removed"
    assert "needs its token" in refusal("members", *secure, writer, "--ca-file", files[0], status=1)
    assert "certificate verify failed" in refusal("members", *secure, reader, status=1)
    assert "https://" in agent.refusal("members", status=1)
    rows = "value\n" + "1.5\n" * 600_000
    assert ask("send", "big", "-", *secure, reader, "--ca-file", files[0], stdin=rows)["accepted"] == 600_000


def test_check_config_names_each_mistake_and_keygen_makes_a_private_file(tmp_path):
    key, config = tmp_path / "fleet.key", tmp_path / "agent.toml"
    with open(key, "w") as output:
        subprocess.run([HEARSAY, "keygen"], stdout=output, check=True)
    config.write_text('key_file = "fleet.key"\nbind = "0.0.0.0"')
    assert ask("check-config", config) == ask("check-config", "--config", config) == {"valid": True, "warnings": []}
    key.chmod(0o644)
    assert "every user can read" in run("check-config", config).stderr
    certificate(tmp_path, "a"), certificate(tmp_path, "b")
    for text, cause in [('bind = "0.0.0.0"', "fleet key"), ('http = "0.0.0.0"', "needs a token"),
                        ('tls_cert_file = "a.pem"', "go together"), ('ca_file = "a.key"', "a.key"),
                        ('tls_cert_file = "a.pem"\ntls_key_file = "b.key"', "b.key"), ("min_coverage = 90", "90%"),
                        ('webhook = "pager.example"', "http://"), ('alert_labels = { "a-b" = "c" }', "a-b"),
                        ('nats = "nats://localhost"\nnats_credentials_file = "absent"', "absent"),
                        ('name = ""', "name")]:
        config.write_text(text)
        assert cause in refusal("check-config", config), text


def test_a_peer_of_another_version_is_named(fleet):
    (agent,) = fleet.start(1)
    with udp_to(agent.bind) as peer:
        peer.send(b"\x02" + bytes(60))
    eventually(lambda: "does not speak version 1" in agent.log(), 5)
    assert agent.ask("status")["rejected"]["unknown_version"] == 1


def test_systemd_hears_that_the_agent_is_ready_though_it_has_not_joined(fleet, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        name = f"hearsay-test-{os.getpid()}-{time.monotonic()}"
        manager.bind("\0" + name)
        manager.settimeout(5)
        monkeypatch.setenv("NOTIFY_SOCKET", "@" + name)
        fleet.add("--join", "127.0.0.1:9").start().end(signal.SIGTERM)
        assert [manager.recv(99) for _ in range(3)] == [b"WATCHDOG=1", b"READY=1", b"STOPPING=1"]
