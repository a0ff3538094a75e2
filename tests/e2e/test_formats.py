import shutil

import pytest

from agents import ROOT, eventually
from servers import Receiver

VERSIONS = sorted((ROOT / "tests" / "fixtures").glob("format-*"))


def test_the_format_that_is_written_has_a_fixture(fleet):
    agent, = fleet.start(1)
    assert f"format-{(agent.state_dir / 'state').read_bytes().split()[2].decode()}" in [each.name for each in VERSIONS]


@pytest.mark.parametrize("version", VERSIONS, ids=lambda folder: folder.name)
def test_an_agent_carries_on_from_a_stored_folder(fleet, stack, version):
    # The queue is kept under its URL.
    webhook = Receiver(stack, address=("127.77.0.9", 47912))
    shutil.copy(version / "fleet.key", fleet.key)
    agent = fleet.add("--webhook", webhook.url + "/hook", name="kept")
    shutil.copytree(version / "state", agent.state_dir)
    agent.start()

    status = agent.ask("status")
    assert status["incarnation"] == 2 and status["coverage"]["expected"] == 3
    watches = {watch["name"]: watch for watch in agent.ask("watch", "list")["watches"]}
    assert {name: watch["definition"] for name, watch in watches.items()} == {
        "model": {"rule": "r2(s, y ~ x + twice) < 0.5", "rows": 100, "expire": "15m", "for": "10s", "refit": True,
                  "refit_after": "7s", "algorithm": "lend"},
        "paper": {"rule": "stddev(s, y) > 99", "window": "5m", "for": "10s", "refit": False, "algorithm": "dremo",
                  "tangents": 3, "placement": "even"},
        "slow": {"rule": 'p99(t{tier!="batch"}) > 300', "window": "1m", "for": "0s", "by": "zone",
                 "forget_after": "1h", "refit": False, "algorithm": "lend"}}
    assert watches["slow"]["state"] == "firing"
    model = agent.ask("watch", "show", "model")["model"]
    assert model["coefficients"] == pytest.approx({"intercept": 3, "x": 2, "twice": 0}) and model["rows"] == 40
    assert model["dropped"] == [{"feature": "twice", "reason": "collinear with x"}]
    assert [key["in_use"] for key in agent.ask("keys", "list")["keys"]] == [True, False]
    members = {"kept": "alive", "gone": "left", "lost": "failed", "peer": "failed"}
    eventually(lambda: {each["name"]: each["status"] for each in agent.ask("members")["members"]} == members, 10)
    eventually(lambda: webhook.bodies, 10)
    assert [(event["status"], event["labels"]["group"]) for event in webhook.bodies] == [("firing", "a")]
