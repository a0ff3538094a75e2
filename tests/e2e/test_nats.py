import random
import time

from agents import Fleet, eventually, refusal, udp_to
from servers import certificate, free_port, nats_cluster


def answers(fleet):
    """One workload with every kind of data, and all that the fleet then says."""
    agents = fleet.agents
    agents[0].ask("watch", "add", "fit", "r2(rack, watts ~ load) < 0.5", "--rows", 500, "--for", "0s")
    agents[1].ask("watch", "add", "slow", "p99(latency) > 100", "--by", "route", "--for", "0s")
    numbers = random.Random(1)
    for agent in agents:
        rows = [(load, 3 * load + numbers.gauss(0, 9), numbers.lognormvariate(0, 9)) for load in range(500)]
        agent.ask("send", "rack", "-", stdin="load,watts,wide\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows))
        with udp_to(agent.statsd) as client:
            client.send(b"latency:5|ms|#route:a\nlatency:500|ms|@0.5|#route:b\nhits:3|c\ndepth:-4|g")
        agent.ask("status")
    model = agents[2].ask("watch", "refit", "fit")["model"]["coefficients"]
    fleet.await_states({"fit": "ok", "slow": "firing"})
    summaries = [agents[3].ask(*words) for words in (["quantile", "latency", "--by", "route"], ["quantile", "depth"],
                                                     ["histogram", "rack", "--column", "wide"], ["quantile", "hits"])]
    return ([{**summary, "coverage": summary["coverage"]["nodes"]} for summary in summaries],
            {name: round(value, 9) for name, value in model.items()},
            [(member["name"], member["status"]) for member in agents[1].ask("members")["members"]])


def test_a_fleet_over_nats_answers_as_over_udp_and_outlives_the_servers(fleet, stack, tmp_path):
    servers = nats_cluster(stack, tmp_path, 3)
    urls = [f"nats://127.0.0.1:{server.port}" for server in servers]
    for n in range(4):
        fleet.add("--statsd", "127.0.0.1:0", "--nats", urls[n % 3], joins=False).start()
    fleet.await_counts(4, 4, within=20)
    (tmp_path / "udp").mkdir()
    with Fleet(tmp_path / "udp") as direct:
        direct.start(4, "--statsd", "127.0.0.1:0")
        assert answers(fleet) == answers(direct)
    for words in (["sites"], ["sites", "--via", "gossip"], ["nearest"], ["rtt", "n1"], ["place", "--replicas", 1]):
        assert "through a broker" in fleet.agents[0].refusal(*words)

    servers[0].stop()
    time.sleep(5)
    assert fleet.agents[0].ask("quantile", "hits")["count"] == 4
    assert not any(": failed" in agent.log() for agent in fleet.agents)

    for server in servers[1:]:
        server.stop()
    fleet.await_counts(1, 4, within=30)
    fleet.await_states({"fit": "unknown", "slow": "firing"})
    fleet.agents[3].end()
    fleet.agents[3].start()
    for server in servers:
        server.start()
    fleet.await_counts(4, 4, within=30)
    fleet.await_states({"fit": "ok", "slow": "firing"}, within=10)


def test_tls_and_passwords_are_checked_and_never_shown(fleet, stack, tmp_path):
    own, stranger = certificate(tmp_path, "nats", "DNS:localhost"), certificate(tmp_path, "stranger", "DNS:localhost")
    (server,) = nats_cluster(stack, tmp_path, 1, f'tls {{ cert_file: "{own[0]}", key_file: "{own[1]}", '
                                                 f'ca_file: "{stranger[0]}", verify: true }}\n'
                                                 'authorization { user: edge, password: "hunter2" }')

    def start(password, authority):
        return fleet.add("--nats", f"tls://edge:{password}@localhost:{server.port}", "--ca-file", authority[0],
                         "--nats-cert-file", stranger[0], "--nats-key-file", stranger[1], joins=False).start()

    good = [start("hunter2", own), start("hunter2", own)]
    bad = [start("hunter3", own), start("hunter2", stranger)]
    eventually(lambda: all(agent.counts() == (2, 2) for agent in good), 15)
    eventually(lambda: "Authentication" in bad[0].log() and "SSL" in bad[1].log(), 5)
    assert not any(agent.ask("status")["joined"] for agent in bad)
    assert not any("hunter" in agent.log() for agent in fleet.agents)


def test_an_agent_waits_for_a_broker_that_is_not_up_and_stops_cleanly(fleet):
    agent = fleet.add("--nats", f"nats://127.0.0.1:{free_port()}").start()
    eventually(lambda: "nats_failing" in agent.log(), 5)
    assert not agent.ask("status")["joined"]
    assert agent.end(15) == 0
    assert "needs a fleet key" in refusal("check-config", "--nats", "nats://broker.example")
    assert "hunter" not in refusal("check-config", "--nats", "mqtt://edge:hunter2@localhost")
