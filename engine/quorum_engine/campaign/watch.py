"""Notices changes in one folder. File events are only hints: a steady poll makes sure that nothing is missed."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from pathlib import Path

POLL_SECONDS = 0.5
UNWATCHED_POLL_SECONDS = 0.1
_EARLY_POLLS, _EARLY_POLL_SECONDS = 10, 0.02


async def changes(folder: Path) -> AsyncGenerator[None, None]:
    """Yields at once, then after each change directly in `folder`, and at least every POLL_SECONDS."""
    hint, stop = asyncio.Event(), asyncio.Event()
    watcher = None
    try:
        for _ in range(_EARLY_POLLS):  # the watcher is slow to import, and a first frame should not wait for that
            yield
            await asyncio.sleep(_EARLY_POLL_SECONDS)
        yield
        watcher = asyncio.create_task(_watch(folder, hint, stop))
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(UNWATCHED_POLL_SECONDS if watcher.done() else POLL_SECONDS):
                    await hint.wait()
            hint.clear()
            yield
    finally:
        stop.set()
        if watcher:
            watcher.cancel()


async def _watch(folder: Path, hint: asyncio.Event, stop: asyncio.Event) -> None:
    from watchfiles import awatch

    with suppress(OSError, RuntimeError):  # no such folder, or no descriptor or inotify watch is left
        async for _ in awatch(folder, watch_filter=None, debounce=40, step=10, recursive=False, stop_event=stop):
            hint.set()
