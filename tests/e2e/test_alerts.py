import base64
import pathlib
import signal
import subprocess
import time
import urllib.parse

import pytest

from agents import eventually, run, udp_to
from servers import Receiver, alertmanager, certificate, fetch, free_port, prometheus


def feed(agents, value, stream="load"):
    for agent in agents:
        agent.ask("send", stream, "-", stdin=f"value\n{value}\n")


def add_watch(agent, *flags):
    agent.ask("watch", "add", "hot", "mean(load) > 10", "--rows", 1, "--for", "0s", *flags)


def pages(pager, name):
    alerts = [alert for body in pager.bodies for alert in body["alerts"]]
    return [alert["status"] for alert in alerts if alert["labels"]["alertname"] == name]


def by_rank(agents):
    return sorted(agents, key=lambda agent: agent.ask("status")["id"], reverse=True)


def retarget(fleet, agent, text):
    (fleet.folder / f"{agent.name}.toml").write_text(text)
    agent.process.send_signal(signal.SIGHUP)


def start_configurable(fleet, size):
    for n in range(size):
        (fleet.folder / f"n{n}.toml").write_text("")
        fleet.add("--config", fleet.folder / f"n{n}.toml").start()
    fleet.await_counts(size, size)
    return by_rank(fleet.agents)


def test_one_incident_is_one_page_through_dead_senders_and_restarts(fleet, stack, tmp_path):
    pager, hook = Receiver(stack), Receiver(stack)
    # The alert would lapse within the test, unless it were resent.
    manager = alertmanager(stack, tmp_path, pager, lease="12s")
    root, first, second, bad, other = start_configurable(fleet, 5)
    server = prometheus(stack, tmp_path, [other, bad])
    for sender in (first, second):
        retarget(fleet, sender, f'alertmanager = "{manager.url}"\nwebhook = "{hook.url}"\nalert_after = "3s"\n'
                                '[alert_labels]\nfleet = "test"')
    add_watch(root)
    feed([bad, other], 1)
    fleet.await_state("ok")
    feed([bad], 99)
    eventually(lambda: pages(pager, "hot"), 10)
    alert = pager.bodies[0]["alerts"][0]
    assert alert["labels"] == {"alertname": "hot", "kind": "breach", "watch": "hot", "fleet": "test"}
    assert alert["annotations"]["worst"] == f"{bad.name} (99), {other.name} (1)"
    assert (alert["annotations"]["value"], alert["annotations"]["coverage"]) == ("50", "5 of 5 nodes")

    root.end()
    first.end()
    eventually(lambda: pages(pager, "HearsayLowCoverage"), 15)
    second.end()
    second.start()
    time.sleep(13)
    assert pages(pager, "hot") == pages(pager, "HearsayLowCoverage") == ["firing"]

    def query(text):
        answer = server.get("/api/v1/query?query=" + urllib.parse.quote(text))
        return [float(sample["value"][1]) for sample in answer["data"]["result"]]

    assert query('hearsay_fleet_watch_value{watch="hot"}') == [50]
    assert query('hearsay_watch_state{state="firing"}') == [1, 1] and query("hearsay_fleet_nodes") == [3]

    feed([bad], 1)
    eventually(lambda: len(pages(pager, "hot")) > 1, 20)
    # This one last knew the alert as firing.
    first.start()
    root.start()
    eventually(lambda: len(pages(pager, "HearsayLowCoverage")) > 1, 20)
    eventually(lambda: sum(event["id"].endswith("resolved") for event in hook.bodies) >= 3, 10)
    time.sleep(2)
    assert pages(pager, "hot") == pages(pager, "HearsayLowCoverage") == ["firing", "resolved"]
    events = [event for event in hook.bodies if event["labels"]["alertname"] == "hot"]
    assert len(events) == 4 and len({event["id"] for event in events}) == 2


def test_a_sender_that_sees_all_is_well_does_not_end_what_one_beyond_a_cut_still_fires(fleet, stack, tmp_path):
    pager = Receiver(stack)
    manager = alertmanager(stack, tmp_path, pager)
    flags = ["--alertmanager", manager.url, "--min-coverage", 0]
    near, bad, dead = fleet.start(3, *flags)
    # For Alertmanager, a fleet of its own with the same watch is the far side of a partition.
    far = fleet.add(*flags, joins=False).start()
    for agent in (near, far):
        add_watch(agent)
    feed([bad, far], 99)
    eventually(lambda: all(agent.ask("status")["alerts"]["firing"] for agent in (near, bad, far)), 10)
    dead.end()
    eventually(lambda: near.counts() == bad.counts() == (2, 3), 10)
    feed([bad], 1)
    eventually(lambda: near.state() == "ok", 10)
    time.sleep(15)
    assert pages(pager, "hot") == ["firing"]
    feed([far], 1)
    eventually(lambda: pages(pager, "hot") == ["firing", "resolved"], 5)


def test_webhooks_come_in_order_through_an_outage_and_a_restart(fleet, stack):
    hook = Receiver(stack)
    hook.status = 503
    secret_url = hook.url.replace("://", "://pager:pa%2Fss@") + "/hooks/SECRET"
    (agent,) = fleet.start(1, "--webhook", secret_url, "--alert-after", "2s")
    add_watch(agent, "--by", "node", "--expire", "3s")
    for waiting, value in enumerate((99, 1, 99, 1), 1):
        feed([agent], value)
        eventually(lambda: agent.ask("status")["alerts"]["targets"][0]["waiting"] == waiting, 5)
    assert "FAILING: it answers with the status 503" in run("status", "--agent", agent.http).stdout
    command_line = pathlib.Path(f"/proc/{agent.process.pid}/cmdline").read_text()
    shown = command_line + agent.log() + fetch(f"http://{agent.http}/metrics")[2] + str(agent.ask("status"))
    assert hook.url[7:] in command_line and "SECRET" not in shown and "pa%2Fss" not in shown

    agent.end()
    hook.status = 200
    agent.start()
    eventually(lambda: len(hook.bodies) == 5, 15)
    assert [(event["labels"]["kind"], event["status"]) for event in hook.bodies] == [
        ("breach", "firing"), ("breach", "resolved"), ("breach", "firing"), ("breach", "resolved"),
        ("no_data", "firing")]
    assert len({event["id"] for event in hook.bodies}) == 5 and hook.bodies[0]["labels"]["group"] == "n0"
    assert hook.headers[0]["Authorization"] == "Basic " + base64.b64encode(b"pager:pa/ss").decode()
    agent.ask("watch", "rm", "hot")
    eventually(lambda: hook.bodies[-1]["status"] == "resolved", 5)


@pytest.mark.parametrize("host, trusted, taken", [("IP:127.0.0.1", True, True), ("IP:127.0.0.1", False, False),
                                                  ("DNS:another.example", True, False)])
def test_https_targets_are_verified(fleet, stack, tmp_path, host, trusted, taken):
    files = certificate(tmp_path, "hook", host)
    hook = Receiver(stack, tls=files)
    (agent,) = fleet.start(1, "--webhook", hook.url, *(["--ca-file", files[0]] if trusted else []))
    add_watch(agent)
    feed([agent], 99)
    eventually(lambda: hook.bodies or "certificate verify failed" in agent.log(), 5)
    assert bool(hook.bodies) == taken


def test_a_wrong_alertmanager_shows_before_any_alert(fleet):
    (agent,) = fleet.start(1, "--alertmanager", f"http://127.0.0.1:{free_port()}")
    eventually(lambda: "alerts_undelivered" in agent.log(), 5)


def test_metrics_pass_promtool_whatever_the_names_and_scrapes_share_one_collect(fleet):
    first, second = fleet.start(2, "--statsd", "127.0.0.1:0")
    odd = 'a"b\\c{}é 100%'
    first.ask("watch", "add", odd, "mean(db) > 1", "--by", "shard", "--for", "0s")
    with udp_to(first.statsd) as one, udp_to(second.statsd) as other:
        one.send(b'db:5|ms|#shard:"x\\\ndb:6|ms|#shard:(none)\ndb:7|ms\ndb_count:1|c\n9-a.b:1|g\nbad:1|c|#t:\xff')
        other.send(b"db:1|c\ndb_sum:2|g")
    eventually(lambda: len(first.ask("streams")["streams"]) == 4, 5)
    first.ask("send", odd, "-", stdin='le,"quantile ""x"""\n1,2\n')

    texts = {path: fetch(f"http://{first.http}{path}") for path in ("/metrics", "/metrics/fleet")}
    for status, headers, text in texts.values():
        assert (status, headers["Content-Type"]) == (200, "text/plain; version=0.0.4; charset=utf-8")
        check = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True, text=True)
        assert (check.returncode, check.stderr) == (0, "")
        series = [line.rsplit(" ", 1)[0] for line in text.splitlines() if line[0] != "#"]
        assert len(series) == len(set(series))
    assert 'hearsay_fleet_stream_weight{column="value",stream="db"} 3' in texts["/metrics/fleet"][2]
    assert r'stream="a\"b\\c{}é 100%"' in texts["/metrics/fleet"][2]
    assert "hearsay_fleet_scrape_errors 0" in texts["/metrics/fleet"][2]

    before = second.ask("status")["sent"]["query"]["messages"]
    for _ in range(50):
        assert fetch(f"http://{first.http}/metrics/fleet?stream=db,value")[0] == 200
        assert fetch(f"http://{first.http}/metrics/fleet")[0] == 200
    assert second.ask("status")["sent"]["query"]["messages"] == before
