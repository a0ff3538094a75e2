import csv
import pathlib
import shutil
import socket
import subprocess
import time

import numpy as np

from agents import cpu_seconds, udp_to
from common import new_fleet, print_table

NAMES = 100
UDP_SEGMENT = 103
COLLECTD = """
Hostname "bench"
FQDNLookup false
BaseDir "{folder}"
Interval 1
LoadPlugin statsd
LoadPlugin csv
<Plugin statsd>
  Host "127.0.0.1"
  Port "{port}"
  TimerPercentile 99.0
  TimerCount true
</Plugin>
<Plugin csv>
  DataDir "{folder}/csv"
</Plugin>
"""


def datagrams(size: int) -> list[bytes]:
    """100,000 timers, as many in each datagram as fit in `size` bytes, and at least one."""
    packed = [b""]
    for n, value in enumerate(np.random.default_rng().lognormal(3, 1, 100_000)):
        line = f"api.t{n % NAMES:02}:{value:{'08' if size == 1 else ''}.2f}|ms\n".encode()
        if packed[-1] and len(packed[-1]) + len(line) > size:
            packed.append(b"")
        packed[-1] += line
    return packed


def load(address: str, pid: int, packets: list[bytes], total: int, rate: int) -> tuple[float, float]:
    """Sends evenly. Returns the daemon's CPU seconds, and the rate that the sender reached."""
    segment = len(packets[0]) if len(packets) == 100_000 else 0
    if segment:
        # Python cannot make 500,000 calls a second, so the kernel cuts each call into 20 datagrams.
        packets = [b"".join(packets[first:first + 20]) for first in range(0, len(packets), 20)]
    all_packets = packets * (total // 100_000)
    burst = max(1, len(packets) // 2000)
    cpu, start = cpu_seconds(pid), time.perf_counter()
    with udp_to(address) as udp:
        udp.setsockopt(socket.SOL_UDP, UDP_SEGMENT, segment)
        for first in range(0, len(all_packets), burst):
            while time.perf_counter() < start + first / len(all_packets) * total / rate:
                pass
            for packet in all_packets[first:first + burst]:
                udp.send(packet)
    reached = total / (time.perf_counter() - start)
    time.sleep(2.5)
    return cpu_seconds(pid) - cpu, reached


def run_hearsay(packets: list[bytes], total: int, rate: int, watched: bool) -> tuple[int, float, float]:
    with new_fleet() as fleet:
        agent, = fleet.start(1, "--statsd", "127.0.0.1:0")
        for n in range(NAMES if watched else 0):
            agent.ask("watch", "add", f"w{n}", f"p99(api.t{n:02}) > 1000")
        cpu, reached = load(agent.statsd, agent.process.pid, packets, total, rate)
        return sum(agent.get(f"/v1/streams/api.t{n:02}/quantiles")["count"] for n in range(NAMES)), cpu, reached


def run_collectd(program: str, packets: list[bytes], total: int, rate: int) -> tuple[int, float, float]:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with new_fleet() as fleet:
        config = fleet.folder / "collectd.conf"
        config.write_text(COLLECTD.format(folder=fleet.folder, port=port))
        with subprocess.Popen([program, "-f", "-C", config], stderr=subprocess.DEVNULL) as daemon:
            try:
                time.sleep(1)
                cpu, reached = load(f"127.0.0.1:{port}", daemon.pid, packets, total, rate)
            finally:
                daemon.terminate()
        counts = pathlib.Path(fleet.folder / "csv").rglob("gauge-*-count-*")
        rows = [row for file in counts for row in csv.DictReader(file.read_text().splitlines())]
        return round(sum(float(row["value"]) for row in rows)), cpu, reached


def beside_collectd() -> None:
    """timers under 100 names over loopback, by the daemon's CPU alone"""
    collectd = shutil.which("collectd", path="/usr/sbin")
    lines: list[list[object]] = [["DATAGRAM", "SENT A SECOND", "DAEMON", "LOST", "MILLIONS A CPU-SECOND", "RATIO"]]
    for size, total, rate in [(1400, 5_000_000, 500_000), (1400, 5_000_000, 2_500_000), (1, 2_000_000, 500_000)]:
        packets = datagrams(size)
        results = {"collectd": run_collectd(collectd, packets, total, rate)} if collectd else {}
        results["hearsay"] = run_hearsay(packets, total, rate, watched=False)
        results["hearsay, all watched"] = run_hearsay(packets, total, rate, watched=True)
        speeds = {name: count / cpu for name, (count, cpu, _) in results.items()}
        lines += [[f"{size} bytes" if size > 1 else "one line", int(round(reached, -3)), name, total - count,
                   speeds[name] / 1e6, speeds[name] / speeds.get("collectd", np.nan)]
                  for name, (count, _, reached) in results.items()]
    print_table(lines)
    if not collectd:
        print("collectd is missing: install collectd-core.")
