"""An engine's life: lock, recover, work, and leave the batch tidy. `python -m` on this module is a detached engine."""

import asyncio
import os
import resource
import signal
import sys
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from quorum_engine.campaign import listing, places
from quorum_engine.campaign.control import ControlServer
from quorum_engine.campaign.engine import Engine
from quorum_engine.campaign.fleet import Fleet
from quorum_engine.campaign.ledger import Ledger, open_ledger
from quorum_engine.campaign.plan_file import read_plan
from quorum_engine.campaign.state import BatchState
from quorum_engine.campaign.versions import with_cli_versions
from quorum_engine.campaign.views import store_views
from quorum_engine.contracts.control import Command, Stop
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.journal import EngineChanged, Event
from quorum_engine.contracts.plan import Plan
from quorum_engine.contracts.settings import LOCAL
from quorum_engine.hosts.local import LocalHost
from quorum_engine.lab.lab import Lab
from quorum_engine.runner.workshop import Workshop
from quorum_engine.sandbox import environ, layout, tags
from quorum_engine.store.targets import JOURNAL, runs_root

FIRST_CLIENT_SECONDS = 30
_ECHO_SECONDS = 1.0
"""One Ctrl+C or hang-up can arrive twice: once for the process and once for its group."""


@dataclass
class Ending:
    state: BatchState
    fault: str | None = None
    signals: int = 0


async def serve(
    batch_dir: Path,
    commands: Sequence[Command] = (),
    *,
    on_event: Callable[[BatchState, Event], None] | None = None,
    linger: bool = False,
) -> Ending:
    """Runs the batch's engine in this process. With `linger` it stays while a client is attached."""
    raise_file_limit()
    async with open_ledger(batch_dir) as ledger, _engine(batch_dir, ledger) as engine:
        ending = Ending(ledger.state)
        with _stopping_on_signals(engine, ending):
            await engine.recover()
            if on_event:
                ledger.listeners.append(lambda event: on_event(ledger.state, event))
            async with ControlServer(batch_dir, engine.obey, engine.wake) as server:
                ledger.record(EngineChanged(status="up", pid=os.getpid()))
                try:
                    for command in () if ending.signals else commands:
                        if not (reply := engine.obey(command)).ok:
                            raise ConfigError(reply.message)
                    _write_listing(batch_dir, ledger)
                    await engine.work(_is_wanted(engine, server, ending) if linger else lambda: False)
                finally:
                    ledger.record(EngineChanged(status="down"))
                    _write_listing(batch_dir, ledger)
        ending.fault = ledger.fault
        journal_bytes = (batch_dir / JOURNAL).stat().st_size if not ledger.fault else None
    if journal_bytes:
        await asyncio.to_thread(store_views, batch_dir, ledger.state, journal_bytes)
    return ending


def operator_of(plan: Plan) -> dict[str, str]:
    """Keys are in no snapshot: they are read afresh from the environment and the lab's .env."""
    root = plan.conditions.lab.root
    return Lab(root).environment if root.is_dir() else environ.operator()


@asynccontextmanager
async def _engine(batch_dir: Path, ledger: Ledger) -> AsyncIterator[Engine]:
    plan = read_plan(batch_dir)
    operator = operator_of(plan)
    credentials, local = (batch_dir / layout.CREDENTIALS).read_bytes(), None
    setup = places.Setup(plan.conditions.lab, operator, runs_root(batch_dir), ledger.record)
    async with AsyncExitStack() as stack:
        if LOCAL in plan.hosts:
            if ledger.state.begun:  # a CLI may have been updated since
                plan = plan.model_copy(update={"arms": await with_cli_versions(plan.arms, operator)})
            offline = all(arm.mode == "offline" for arm in plan.arms.values())
            local = LocalHost(await Workshop.open(plan.conditions, operator, offline=offline, credentials=credentials))
            stack.push_async_callback(local.close)
        remote = await stack.enter_async_context(places.remote_hosts(plan.hosts, setup, credentials))
        fleet = Fleet(plan, operator, local, remote)
        stack.callback(fleet.close)
        yield Engine(plan, ledger, fleet)


def _is_wanted(engine: Engine, server: ControlServer, ending: Ending) -> Callable[[], bool]:
    deadline = time.monotonic() + FIRST_CLIENT_SECONDS
    asyncio.get_running_loop().call_later(FIRST_CLIENT_SECONDS + 0.1, engine.wake)
    listed = [0.0]

    def wanted() -> bool:
        if engine.state.updated > listed[0]:  # asked only when idle, which other programs may take for finished
            listed[0] = engine.state.updated
            _write_listing(engine.plan.batch_dir, engine.ledger)
        awaited = not server.was_visited and time.monotonic() < deadline
        return not (ending.signals or engine.ledger.fault) and (bool(server.clients) or awaited)

    return wanted


def _write_listing(batch_dir: Path, ledger: Ledger) -> None:
    try:
        listing.write(batch_dir, ledger.state)
    except OSError as error:
        ledger.fail(batch_dir, error)


@contextmanager
def _stopping_on_signals(engine: Engine, ending: Ending) -> Iterator[None]:
    """The first signal stops every run, with its grace period. A second one cuts that short."""
    loop, first = asyncio.get_running_loop(), 0.0
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN and environ.get("QUORUM_RUN_ALL_SIGNAL_MODE") != "detached":
        numbers.append(signal.SIGHUP)
    else:
        signal.signal(signal.SIGHUP, lambda *_: None)

    def received() -> None:
        nonlocal first
        engine.obey(Stop(everything=True))
        if not ending.signals:
            ending.signals, first = 1, time.monotonic()
        elif time.monotonic() - first > _ECHO_SECONDS:
            ending.signals += 1
            engine.fleet.give_up()
            for run_id in engine.state.running:
                tags.kill(tags.family(str(runs_root(engine.plan.batch_dir) / run_id)))

    for number in numbers:
        loop.add_signal_handler(number, received)
    try:
        yield
    finally:
        for number in numbers:
            loop.remove_signal_handler(number)


def raise_file_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(10_240, hard % (1 << 62))), hard))


if __name__ == "__main__":
    try:
        sys.exit(asyncio.run(serve(Path(sys.argv[1]), linger=True)).fault)
    except ConfigError as mistake:
        sys.exit(str(mistake))
