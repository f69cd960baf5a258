"""Times `quorum trace summary` and log capture, each beside its floor.

python benchmarks/trace.py [MEGABYTES]
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from quorum_engine.agents.claude.dialect import ClaudeDialect
from quorum_engine.trace.capture import QUIET_SECONDS, Capture
from quorum_engine.trace.dialect import LogPlace

BARE_LOOP = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"
PARKED = 500


def exchange(number, result_bytes):
    """The three rows of one response with a tool call."""

    def row(kind, part, message):
        return {
            "parentUuid": f"{number:032}-{part - 1}",
            "isSidechain": False,
            "type": kind,
            "message": message,
            "uuid": f"{number:032}-{part}",
            "timestamp": "2026-01-01T00:00:00.000Z",
            "cwd": "/work",
            "sessionId": "0" * 36,
            "version": "2.1.0",
        }

    usage = {"input_tokens": 9, "cache_creation_input_tokens": 8, "cache_read_input_tokens": 7, "output_tokens": 6}
    answer = {"id": f"msg_{number}", "role": "assistant", "model": "claude-opus-4-8", "usage": usage}
    use = {"type": "tool_use", "id": f"toolu_{number}", "name": "Bash", "input": {"command": "pytest -q"}}
    result = {"type": "tool_result", "tool_use_id": use["id"], "content": "one line of output\n" * (result_bytes // 19)}
    rows = [
        row("assistant", 1, {**answer, "content": [{"type": "text", "text": "Running the tests."}]}),
        row("assistant", 2, {**answer, "content": [use]}),
        row("user", 3, {"role": "user", "content": [result]}),
    ]
    return "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in rows).encode()


def measure(*argv):
    """The least CPU seconds of three runs, and the peak memory in MiB."""
    usages = []
    for _ in range(3):
        child = subprocess.Popen(argv, stdout=subprocess.DEVNULL)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        assert child.returncode == 0, argv
        usages.append(usage)
    per_mib = 1 << (20 if sys.platform == "darwin" else 10)
    return min(each.ru_utime + each.ru_stime for each in usages), max(each.ru_maxrss for each in usages) / per_mib


def summary(folder, megabytes, result_bytes):
    log = folder / "session.jsonl"
    with log.open("wb") as file:
        number = 0
        while file.tell() < megabytes * 1_000_000:
            file.write(exchange(number := number + 1, result_bytes))
    floor, _ = measure(sys.executable, "-c", BARE_LOOP, log)
    ours, memory = measure(sys.executable, "-m", "quorum_tui", "trace", "summary", log, "--json")
    print(
        f"summary of {megabytes} MB in {number * 3:,} rows: {ours:.2f} s, {memory:.0f} MiB;"
        f" json.loads loop {floor:.2f} s; ratio {ours / floor:.2f}"
    )


async def capture(folder):
    homes = [folder / str(number) for number in range(PARKED)]
    for home in homes:
        (home / ".claude/projects/p").mkdir(parents=True)
        (home / ".claude/projects/p/s.jsonl").write_bytes(b"".join(exchange(number, 40) for number in range(3)))

    def opened(home):
        place = LogPlace(home, ".claude/projects", "**/*.jsonl", home / "copy")
        return Capture(ClaudeDialect(), place, home / "session.jsonl")

    start = time.process_time()
    for home in homes:
        data = (home / ".claude/projects/p/s.jsonl").read_bytes()
        (home / "floor").mkdir()
        (home / "floor/s.jsonl").write_bytes(data)
        (home / "floor.jsonl").write_text("\n".join(json.dumps(json.loads(line)) for line in data.splitlines()))
    floor, start = time.process_time() - start, time.process_time()
    for home in homes:
        await opened(home).finish()
    ours = time.process_time() - start
    print(f"capture of a 9-row log: {ours / PARKED * 1e3:.2f} ms; copy, parse and write {floor / PARKED * 1e3:.2f} ms")

    following = [asyncio.create_task(opened(home).follow()) for home in homes]
    await asyncio.sleep(3)
    start = time.process_time()
    await asyncio.sleep(3)
    share = (time.process_time() - start) / 3
    print(f"{PARKED} quiet runs, each polled every {QUIET_SECONDS} s: {share:.1%} of one core")
    for task in following:
        task.cancel()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for size in (200, 2_000, 20_000):
            summary(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 100, size)
        asyncio.run(capture(Path(scratch)))
