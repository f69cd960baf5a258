"""What the gateway adds to 20 concurrent paced streams, against going direct.

The client, the scripted model and the gateway share one event loop, so the gateway's work delays both ends.
It also times pricing.
"""

import asyncio
import statistics
import time
import timeit

import orjson

from benchmarks.harness import row
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.gateway.scripted.neutral import Answer
from quorum_engine.trace.pricing import price
from tests.support.gateway import APIS, inference, key_header, rigged

STREAMS = 20
ROUNDS = 5
PACE_SECONDS = 0.02
ANSWER = Answer("word " * 320)
CONTEXT = "def f(x):\n    return x\n" * 8700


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
    row("pricing one response", ours * 1000, "genai-prices' calc_price", bare * 1000, "µs")


async def main():
    async with rigged() as rig:
        for api in APIS:
            direct, through = await compare(rig, api)
            row(f"{STREAMS} paced streams, {api}", through * 1000, "going direct", direct * 1000, "ms", target=1.1)
    time_pricing()


if __name__ == "__main__":
    asyncio.run(main())
