"""The size of a large batch's reports, and how long Chromium takes over the page. `large` times their writing.

python -m benchmarks.report [RUNS]
"""

import asyncio
import sys
import time

from benchmarks.harness import QUORUM, cost, row, scratch
from quorum_engine.store.targets import JOURNAL
from tests.support.browser import chromium
from tests.support.stored_batch import finished_batch, store

ARMS = {f"arm-{number}": (0.5 + number / 10, 1 + number) for number in range(5)}
REPEAT = 10


async def shown_in(page, address):
    began = time.perf_counter()
    await page.goto(address)
    await page.evaluate("() => new Promise(requestAnimationFrame)")
    return 1000 * (time.perf_counter() - began)


async def browse(path, empty):
    async with chromium() as browser:
        floor = await shown_in(await browser.new_page(), empty.as_uri())
        page = await browser.new_page()
        row("Chromium opens the report", await shown_in(page, path.as_uri()), "an empty page", floor, "ms")
        began = time.perf_counter()
        await page.evaluate("() => document.querySelector('.matrix a.fail').click()")
        await page.wait_for_function("() => document.querySelector('#run-checks')?.offsetHeight")
        row("and a run in it", 1000 * (time.perf_counter() - began), "an empty page", floor, "ms")


def main(runs):
    with scratch() as folder:
        scenarios = [f"scenario-{number}" for number in range(runs // REPEAT // len(ARMS))]
        batch_dir = store(finished_batch(scenarios, ARMS, REPEAT), folder)
        journal = (batch_dir / JOURNAL).stat().st_size
        for path in (folder / f"report.{ending}" for ending in ("xml", "csv", "md", "html")):
            cost((*QUORUM, "report", batch_dir, "-o", path))
            row(f"{path.name}, {runs:,} runs", path.stat().st_size / 1e6, "the journal", journal / 1e6, "MB")
        (folder / "empty.html").touch()
        asyncio.run(browse(path, folder / "empty.html"))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
