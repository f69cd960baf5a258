"""The engine's memory with many runs waiting, and how quickly it stops one of many chatty runs."""

import asyncio
import signal
import statistics
import time

import psutil

from benchmarks.harness import row, scratch
from quorum_engine.campaign.local_client import LocalClient
from quorum_engine.contracts.control import Stop
from quorum_engine.contracts.journal import Finished, Ticket
from tests.support.campaigns import StubLab, says

STOPS = 15
PARKED = f"{says(input_tokens=9)}; touch started; exec sleep 1000"
CHATTY = (
    "touch started; exec 9<> <(:); while :; do echo working; "
    f"{says('x' * 300, input_tokens=9)}; read -r -t 0.1 -u 9; done"
)


def with_runs(count: int, scripts: dict[str, str], measure):
    """`count` runs of each agent."""
    with scratch() as folder:
        stubs = StubLab(folder)
        stubs.scenario()
        for name, script in scripts.items():
            stubs.agent(script, name, logged=True)
        total = count * len(scripts)
        with stubs.background(
            "run-all", "--coding-agents", ",".join(scripts), "--repeat", count, "--jobs", total
        ) as engine:
            stubs.wait_for_files("started", total)
            stubs.wait_for(lambda state: all(run.spending.usd for run in state.runs.values()))
            figure = measure(stubs, psutil.Process(engine.pid))
            engine.send_signal(signal.SIGINT)
            engine.communicate()
        return figure


def harness_mib(_: StubLab, engine: psutil.Process) -> float:
    """The engine and its sandbox processes; not the agents."""
    ours = [engine, *(child for child in engine.children(recursive=True) if child.name() == "bwrap")]
    return sum(process.memory_full_info().pss for process in ours) / 2**20


def stop_ms(stubs: StubLab, _: psutil.Process) -> float:
    async def stop_some() -> list[float]:
        times = []
        async with LocalClient(stubs.batch) as client:
            await anext(events := client.events())
            for slot in range(STOPS):
                start = time.time()
                await client.send(Stop(tickets=(Ticket("one", "parked", slot),)))
                while not (ended := [event for event in await anext(events) if isinstance(event, Finished)]):
                    pass
                times.append(ended[0].at - start)
        return times

    return 1000 * statistics.median(asyncio.run(stop_some()))


def main() -> None:
    for count, allowed in ((16, 120), (500, 300)):
        used = with_runs(count, {"parked": PARKED}, harness_mib)
        row(f"harness memory, {count} runs parked", used, "the allowance", allowed, "MiB", target=1)
    idle = with_runs(STOPS, {"parked": PARKED}, stop_ms)
    busy = with_runs(17, {"parked": PARKED} | {f"chatty{number}": CHATTY for number in range(6)}, stop_ms)
    row("stop to verdict, beside 102 chatty runs", busy, "when idle", idle, "ms", target=2)


if __name__ == "__main__":
    main()
