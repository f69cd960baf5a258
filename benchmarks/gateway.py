"""What the gateway adds to 20 concurrent paced streams, against going direct: `python benchmarks/gateway.py`.

The client, the scripted model and the gateway share one event loop, so the gateway's work delays both ends.
It also times pricing, and `quorum costs` on a large batch.
"""

import asyncio
import json
import statistics
import sys
import tempfile
import time
import timeit
from pathlib import Path

import orjson

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from quorum_engine.contracts.tokens import Tokens
from quorum_engine.gateway.scripted.neutral import Answer
from quorum_engine.trace.pricing import price
from tests.support.cli import quorum
from tests.support.costs import TICKET, Books
from tests.support.gateway import APIS, inference, key_header, rigged

STREAMS = 20
ROUNDS = 5
PACE_SECONDS = 0.02
ANSWER = Answer("word " * 320)
CONTEXT = "def f(x):\n    return x\n" * 8700
TARGET = 0.10
RUNS = 10_000


async def stream(client, api, url, key, body):
    headers = key_header(api, key) | {"Content-Type": "application/json"}
    async with client.post(url + inference(api)[0], data=body, headers=headers) as response:
        response.raise_for_status()
        async for _ in response.content.iter_any():
            pass


async def timed(client, api, ends):
    body = orjson.dumps(inference(api)[1] | {"padding": CONTEXT})
    start = time.perf_counter()
    await asyncio.gather(*(stream(client, api, url, key, body) for url, key in ends))
    return time.perf_counter() - start


async def compare(rig, api):
    runs = [await rig.scripted(api, ANSWER) for _ in range(STREAMS)]
    direct, through = [], []
    for _, script in runs:
        script.pace = PACE_SECONDS
    for _ in range(ROUNDS):
        direct.append(await timed(rig.client, api, [(script.url, script.key) for _, script in runs]))
        through.append(await timed(rig.client, api, [(tap.url, tap.token) for tap, _ in runs]))
    for tap, script in runs:
        assert [charge.tokens for charge in tap.charges] == [sent.tokens for sent in script.sent[1::2]]
    return statistics.median(direct), statistics.median(through)


def time_pricing():
    from genai_prices import Usage, calc_price

    tokens = Tokens(1000, 300, 4000, 80)
    counts = {"input_tokens": 5300, "cache_write_tokens": 300, "cache_read_tokens": 4000, "output_tokens": 80}
    ours = min(timeit.repeat(lambda: price("claude-opus-4-8", tokens), number=1000))
    bare = min(timeit.repeat(lambda: calc_price(Usage(**counts), "claude-opus-4-8"), number=1000))
    print(f"pricing one response: {ours * 1000:.0f} µs (genai-prices alone: {bare * 1000:.0f} µs)")


def time_costs():
    with tempfile.TemporaryDirectory() as folder:
        books = Books(Path(folder), repeat=RUNS)
        for slot in range(RUNS):
            books.add(1 + slot / 1000, qa_usd=0.1, ticket=TICKET._replace(slot=slot))
        batch, paths = books.write(), list(Path(folder).glob("*/verdict.json"))
        ours = min(timeit.repeat(lambda: quorum("costs", batch).check_returncode(), number=1, repeat=3))
        bare = min(timeit.repeat(lambda: [json.loads(path.read_bytes()) for path in paths], number=1, repeat=3))
    print(f"quorum costs on {RUNS:,} runs: {ours:.2f} s (json.loads of the verdicts alone: {bare:.2f} s)")


async def main():
    print(f"{STREAMS} streams, {len(CONTEXT) // 1000} KB requests, an event each {PACE_SECONDS * 1000:.0f} ms")
    worst = 0.0
    async with rigged() as rig:
        for api in APIS:
            direct, through = await compare(rig, api)
            added = through / direct - 1
            worst = max(worst, added)
            print(f"{api:17} direct {direct:.3f} s   gateway {through:.3f} s   {added:+.1%} (at most {TARGET:.0%})")
    time_pricing()
    time_costs()
    return worst > TARGET


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
