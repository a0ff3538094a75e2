"""usage: sudo ./run sites

Starts real agents in three network namespaces with real delay between them, and checks that they find the three
sites and place a replica in each. It needs root, and touches no network but the namespaces that it makes.

A kernel may lack netem, so each namespace has a TUN device, and this program carries their packets, late."""

import contextlib
import fcntl
import heapq
import os
import pathlib
import select
import struct
import tempfile
import threading
import time
from collections.abc import Iterator

from agents import Fleet, eventually, run
from namespaces import inside, ip, namespace

SIZES = {"cork": 4, "oslo": 3, "lima": 3}
ROUND_TRIP_MS = [[0, 24, 150], [24, 0, 165], [150, 165, 0]]
TUNSETIFF, TUN_WITHOUT_HEADER = 0x400454CA, 0x1001


def address_of(site: int) -> str:
    return f"198.18.0.{site + 1}"


@contextlib.contextmanager
def site_network(site: int) -> Iterator[tuple[str, int]]:
    with namespace(site) as name, open("/dev/net/tun", "r+b", buffering=0) as device:
        fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH22x", name.encode(), TUN_WITHOUT_HEADER))
        ip("link", "set", name, "netns", name)
        ip("-n", name, "address", "add", f"{address_of(site)}/24", "dev", name)
        ip("-n", name, "link", "set", name, "up")
        yield name, device.fileno()


def carry(devices: list[int], stop: threading.Event) -> None:
    flying: list[tuple[float, int, bytes]] = []
    while not stop.is_set():
        wait = max(0, flying[0][0] - time.monotonic()) if flying else 0.1
        for device in select.select(devices, [], [], min(wait, 0.1))[0]:
            packet = os.read(device, 2048)
            to = packet[19] - 1
            if packet[0] >> 4 == 4 and 0 <= to < len(devices):
                heapq.heappush(flying, (time.monotonic() + ROUND_TRIP_MS[devices.index(device)][to] / 2000, to, packet))
        while flying and flying[0][0] <= time.monotonic():
            _, to, packet = heapq.heappop(flying)
            os.write(devices[to], packet)


def check(fleet: Fleet) -> None:
    truth = sorted([f"{site}-{n}" for n in range(size)] for site, size in SIZES.items())
    began = time.monotonic()
    fleet.await_counts(len(fleet.agents), len(fleet.agents), within=30)
    eventually(lambda: not fleet.agents[0].ask("sites")["warnings"], 120)
    print(f"The coordinates settled after {time.monotonic() - began:.0f} s.")
    for agent in fleet.agents:
        assert sorted(site["members"] for site in agent.ask("sites")["sites"]) == truth

    placements = [agent.ask("place", "--replicas", 3)["replicas"] for agent in fleet.agents]
    assert all(placement == placements[0] for placement in placements), placements
    assert sorted(replica["node"].split("-")[0] for replica in placements[0]) == sorted(SIZES), placements[0]
    assert sorted(site["nodes"] for site in fleet.agents[5].ask("sites", "--via", "gossip")["sites"]) == [3, 3, 4]
    asker = fleet.agents[0]
    for command in ("sites", "sites --via gossip", "place --replicas 3", "rtt oslo-0 lima-1", "nearest -n 5"):
        done = run(*command.split(), "--agent", asker.http, prefix=asker.prefix)
        print(f"\n$ hearsay {command}\n{done.stdout}", end="")
    print("\nEvery agent places one replica in each site.")


def main() -> None:
    with contextlib.ExitStack() as stack:
        names, devices = zip(*(stack.enter_context(site_network(site)) for site in range(len(SIZES))))
        stop = threading.Event()
        carrier = threading.Thread(target=carry, args=(list(devices), stop))
        carrier.start()
        stack.callback(carrier.join)
        stack.callback(stop.set)
        fleet = stack.enter_context(Fleet(pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory()))))
        for site, (label, size) in enumerate(SIZES.items()):
            for n in range(size):
                fleet.add(name=f"{label}-{n}", host=address_of(site), prefix=inside(names[site])).start()
        check(fleet)


if __name__ == "__main__":
    main()
