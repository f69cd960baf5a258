"""Times `quorum trace summary` and log capture, each beside its floor.

python -m benchmarks.trace [MEGABYTES]
"""

import asyncio
import json
import sys
import time

from benchmarks.harness import QUORUM, best, growth, row, scratch
from benchmarks.stock import exchange
from quorum_engine.agents.claude.dialect import ClaudeDialect
from quorum_engine.trace.capture import QUIET_SECONDS, Capture
from quorum_engine.trace.dialect import LogPlace

BARE_LOOP = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"
PARKED = 500


def summary(folder, megabytes, result_bytes):
    log = folder / "session.jsonl"
    with log.open("wb") as file:
        number = 0
        while file.tell() < megabytes * 1_000_000:
            file.write(exchange(number := number + 1, result_bytes))
    commands = {"floor": (sys.executable, "-c", BARE_LOOP, log), "ours": (*QUORUM, "trace", "summary", log, "--json")}
    floor, ours = best(commands, rounds=3).values()
    row(f"summary of {megabytes} MB in {number * 3:,} rows", ours.ms, "a json.loads loop", floor.ms, "ms")
    return {"trace summary": ours}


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
    row("capturing a 9-row log", ours / PARKED * 1e3, "copy, parse and write", floor / PARKED * 1e3, "ms")

    following = [asyncio.create_task(opened(home).follow()) for home in homes]
    await asyncio.sleep(3)
    start = time.process_time()
    await asyncio.sleep(3)
    share = (time.process_time() - start) / 3
    row(f"following {PARKED} quiet runs, each every {QUIET_SECONDS} s", share * 100, "one core", 100, "%")
    for task in following:
        task.cancel()


if __name__ == "__main__":
    megabytes = int(sys.argv[1]) if sys.argv[1:] else 100
    with scratch() as folder:
        summaries = {size: summary(folder, megabytes, size) for size in (200, 2_000, 20_000)}
        growth(f"{megabytes} MB of log", summaries[2_000], summary(folder, megabytes // 10, 2_000))
        asyncio.run(capture(folder))
