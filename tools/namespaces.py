"""Network namespaces of our own, for runs that need root."""

import contextlib
import ctypes
import os
import subprocess
from collections.abc import Iterator, Sequence


def ip(*words: str) -> None:
    subprocess.run(["ip", *words], check=True)


def inside(name: str) -> list[str]:
    return ["ip", "netns", "exec", name]


@contextlib.contextmanager
def namespace(suffix: object) -> Iterator[str]:
    name = f"hearsay{os.getpid()}{suffix}"
    ip("netns", "add", name)
    try:
        ip("-n", name, "link", "set", "lo", "up")
        yield name
    finally:
        ip("netns", "delete", name)


@contextlib.contextmanager
def entered(name: str) -> Iterator[None]:
    """Sockets that this thread makes meanwhile belong to the namespace for good."""
    def enter(descriptor: int) -> None:
        if ctypes.CDLL(None, use_errno=True).setns(descriptor, 0) != 0:
            raise RuntimeError(os.strerror(ctypes.get_errno()))

    with open("/proc/thread-self/ns/net") as own, open(f"/run/netns/{name}") as other:
        enter(other.fileno())
        try:
            yield
        finally:
            enter(own.fileno())


class Router:
    """A namespace for each host, joined by one more that forwards their packets through nftables."""

    def __init__(self, stack: contextlib.ExitStack, hosts: int) -> None:
        self.name = stack.enter_context(namespace("router"))
        self.hosts = [stack.enter_context(namespace(f"host{number}")) for number in range(hosts)]
        self.is_filtering = False
        subprocess.run([*inside(self.name), "sh", "-c", "echo 1 >/proc/sys/net/ipv4/ip_forward"], check=True)
        for number, host in enumerate(self.hosts):
            ip("-n", self.name, "link", "add", f"to{number}", "type", "veth", "peer", "name", "uplink", "netns", host)
            for name, device, address in (self.name, f"to{number}", 1), (host, "uplink", 2):
                ip("-n", name, "address", "add", f"198.18.{number}.{address}/24", "dev", device)
                ip("-n", name, "link", "set", device, "up")
            ip("-n", host, "route", "add", "default", "via", f"198.18.{number}.1")

    @staticmethod
    def address_of(host: int) -> str:
        return f"198.18.{host}.2"

    def filter(self, broken: Sequence[tuple[int, int]], loss_percent: int) -> None:
        pairs = ", ".join(f"{self.address_of(a)} . {self.address_of(b)}" for a, b in set(broken))
        rules = [f"numgen random mod 100 < {loss_percent} drop"] if loss_percent else []
        rules += [f"ip saddr . ip daddr {{ {pairs} }} drop"] if pairs else []
        script = "\n".join(["flush ruleset", "table ip faults {", "chain cuts {", "type filter hook forward priority 0",
                            *rules, "}", "}", ""])
        subprocess.run([*inside(self.name), "nft", "-f", "-"], input=script, text=True, check=True)
        self.is_filtering = bool(rules)

    def mend(self) -> None:
        self.filter([], 0)
