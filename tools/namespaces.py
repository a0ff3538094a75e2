"""Network namespaces of our own, for runs that need root."""

import contextlib
import os
import subprocess
from collections.abc import Iterator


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
