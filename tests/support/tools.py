"""What the tests need from the machine."""

import asyncio
import os
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".tools"


def missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def shared_data(name):
    """A folder of outside reference data, which a plain clone does not have."""
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"the reference data {name} is not beside this checkout")
    return path


async def until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        await asyncio.sleep(0.01)
    return value


def command_lines(processes):
    """Of those that have not ended since they were listed."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            yield process, process.cmdline()


def wait_until(condition, timeout=60):
    return asyncio.run(until(condition, timeout))
