"""Times each report of a large batch beside `quorum show`, which only folds the journal, and opens the page.

python -m benchmarks.report [RUNS]
"""

import asyncio
import resource
import sys
import tempfile
import time
from pathlib import Path

from tests.support.browser import chromium
from tests.support.cli import quorum
from tests.support.stored_batch import finished_batch, store

ARMS = {f"arm-{number}": (0.5 + number / 10, 1 + number) for number in range(5)}
REPEAT = 10


def cpu_seconds(*args):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    quorum(*args).check_returncode()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


async def browse(path):
    async with chromium() as browser:
        page = await browser.new_page()
        began = time.perf_counter()
        await page.goto(path.as_uri())
        await page.evaluate("() => new Promise(requestAnimationFrame)")
        opened = time.perf_counter()
        await page.evaluate("() => document.querySelector('.matrix a.fail').click()")
        await page.wait_for_function("() => document.querySelector('#run-checks')?.offsetHeight")
        print(f"Chromium opens the page in {opened - began:.2f} s, and a run in {time.perf_counter() - opened:.2f} s")


def main(runs):
    with tempfile.TemporaryDirectory() as folder:
        scenarios = [f"scenario-{number}" for number in range(runs // REPEAT // len(ARMS))]
        batch_dir = store(finished_batch(scenarios, ARMS, REPEAT), Path(folder))
        print(f"{runs:,} runs; floor, show --json: {cpu_seconds('show', batch_dir, '--json'):.2f} s")
        for path in (Path(folder, f"report.{ending}") for ending in ("xml", "csv", "md", "html")):
            print(
                f"{path.name}: {cpu_seconds('report', batch_dir, '-o', path):.2f} s, {path.stat().st_size / 1e6:.2f} MB"
            )
        asyncio.run(browse(path))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
