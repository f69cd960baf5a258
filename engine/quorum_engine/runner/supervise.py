"""Lets a driver work, and ends its work at a limit or when the provider makes it pointless."""

import asyncio
from contextlib import suppress

from quorum_engine.contracts.errors import RunError
from quorum_engine.contracts.verdict import Limit
from quorum_engine.drivers.driver import Driver, Sitting
from quorum_engine.runner.line import Line
from quorum_engine.runner.meter import Meter
from quorum_engine.sandbox.vigil import STALL_SECONDS

_TICK_SECONDS = 0.25


async def supervise(driver: Driver, sitting: Sitting, line: Line, meter: Meter, seconds: float) -> Limit | None:
    """The limit of its own that the agent used up, if it used one up."""
    sitting.clock.start()
    drive = asyncio.create_task(driver.drive(sitting))
    follow = asyncio.create_task(sitting.capture.follow())
    for task in (drive, follow):
        task.add_done_callback(lambda _: line.changed.set())
    try:
        while not drive.done():
            await _next_change(sitting, line, seconds - (before := sitting.clock.seconds))
            if follow.done():
                follow.result()
            limit = None if drive.done() else await _inspect(sitting, line, meter, seconds)
            if (tick := sitting.clock.seconds - before) > STALL_SECONDS:  # the agent's gateway and user stood still
                line.stalled_seconds += tick
            if limit:
                return limit
        if drive.exception() and line.limit_reached and not line.fatal:  # the CLI died of the gateway's refusal
            return line.limit_reached
        drive.result()
        return None
    finally:
        sitting.clock.stop()
        for task in (drive, follow):
            task.cancel()
        await asyncio.gather(drive, follow, return_exceptions=True)


async def _next_change(sitting: Sitting, line: Line, remaining: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(max(0.01, min(_TICK_SECONDS, remaining))):
            await line.changed.wait()
        sitting.capture.nudge()
    line.changed.clear()


async def _inspect(sitting: Sitting, line: Line, meter: Meter, seconds: float) -> Limit | None:
    trace, was_exhausted = sitting.capture.trace, meter.exhausted
    responded = await meter.read(trace)
    line.report_throttling(trace)
    if line.loan:
        line.loan.sync()
    if error := line.fatal:
        raise error
    if responded and was_exhausted and not meter.by_gateway:
        raise RunError("stopped", "budget", "the batch's budget ran out")
    return line.limit_reached or ("time" if sitting.clock.seconds >= seconds else None)
