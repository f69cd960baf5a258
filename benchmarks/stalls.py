"""Runs a `quorum` command, and writes how long its engine's event loop was held at most, in ms, and by what.

    python -m benchmarks.stalls REPORT COMMAND...

It counts the loop thread's CPU time while a run is going, so that a busy machine adds nothing.
"""

import asyncio
import atexit
import sys
import time
from pathlib import Path

from quorum_tui.cli import main


def watch(report: Path) -> None:
    run, worst = asyncio.Handle._run, [(0.0, "")]

    def timed(handle: asyncio.Handle) -> None:
        start = time.thread_time()
        run(handle)
        if (held := 1000 * (time.thread_time() - start)) > worst[0][0] and _has_run():
            worst[0] = held, _waiting_in(handle)

    asyncio.Handle._run = timed
    atexit.register(lambda: report.write_text("{:.1f} {}\n".format(*worst[0])))


def _has_run() -> bool:
    return any(getattr(task.get_coro(), "__name__", "") == "_fly" for task in asyncio.all_tasks())


def _waiting_in(handle: asyncio.Handle) -> str:
    task, names = getattr(handle._callback, "__self__", None), []
    step = task.get_coro() if isinstance(task, asyncio.Task) else None
    while hasattr(step, "cr_await"):
        names.append(f"{step.__name__}:{step.cr_frame.f_lineno if step.cr_frame else 'end'}")
        step = step.cr_await
    return " > ".join(names) or repr(handle)


if __name__ == "__main__":
    watch(Path(sys.argv.pop(1)))
    main()
