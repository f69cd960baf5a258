"""Finds every descendant of a process, even one that left its session and emptied its environment.

On Linux the mark is the soft RLIMIT_LOCKS, which the kernel does not enforce and every child inherits. Elsewhere it
is an environment variable. A tag is a family (one run) in its high bits and a serial number in its low bits.
"""

import asyncio
import hashlib
import os
import resource
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

VARIABLE = "QUORUM_PROCESS_TAG"
_RLIMIT_LOCKS = 10
_SERIAL_BITS = 16
_BY_LIMIT = sys.platform == "linux" and resource.getrlimit(_RLIMIT_LOCKS)[1] == resource.RLIM_INFINITY


def family(name: str) -> range:
    """The tags of one run, which can be worked out again after the engine has died."""
    first = (1 << 61) | int.from_bytes(hashlib.sha256(name.encode()).digest()[:5]) << _SERIAL_BITS
    return range(first, first + (1 << _SERIAL_BITS))


@contextmanager
def marking(tag: int) -> Iterator[dict[str, str]]:
    """Marks a child that is started inside the block with the variables yielded."""
    if not _BY_LIMIT:
        yield {VARIABLE: str(tag)}
        return
    before = resource.getrlimit(_RLIMIT_LOCKS)
    resource.setrlimit(_RLIMIT_LOCKS, (tag, before[1]))
    try:
        yield {}
    finally:
        resource.setrlimit(_RLIMIT_LOCKS, before)


def living(tags: range) -> list[int]:
    found = _by_limit(tags) if _BY_LIMIT else _by_variable(tags)
    return [pid for pid in found if pid != os.getpid()]


def kill(tags: range) -> bool:
    """Sends SIGKILL to the tagged processes, and says whether there were any."""
    pids = living(tags)
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, signal.SIGKILL)
    return bool(pids)


async def sweep(tags: range) -> None:
    """Kills the tagged processes and returns once they are gone."""
    for attempt in range(200):
        if not kill(tags):
            return
        await asyncio.sleep(min(0.001 * (attempt + 1), 0.05))


def _by_limit(tags: range) -> Iterator[int]:
    first, end = tags.start, tags.stop
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        try:
            if first <= resource.prlimit(pid, _RLIMIT_LOCKS)[0] < end and _is_running(pid):
                yield pid
        except OSError:
            continue


def _is_running(pid: int) -> bool:
    with open(f"/proc/{pid}/stat", "rb") as stat:
        fields = stat.read().rpartition(b")")[2].split()
    return fields[0] != b"Z" or int(fields[17]) > 1  # a zombie leader can still have live threads


def _by_variable(tags: range) -> Iterator[int]:
    import psutil

    for process in psutil.process_iter(["environ"]):
        tag = (process.info["environ"] or {}).get(VARIABLE, "")
        if tag.isdecimal() and int(tag) in tags:
            yield process.pid
