"""How conversations reach a remote worker."""

from collections.abc import Callable
from typing import Protocol

from quorum_engine.hosts.wire import Wire


class RunLost(Exception):
    """The run's worker is gone for good, or has been away for too long."""


class AtWork(Exception):
    """A run that was given up has not ended on its host."""


class Transport(Protocol):
    slots: int | None
    """How many runs it has room for, if it knows."""

    async def connect(self, report: Callable[[str], None]) -> None:
        """Tells `report` how an installation is going. Raises LinkDown, or ConfigError if trying again is no use."""

    async def open(self, run_id: str | None = None, *, fresh: bool = False) -> Wire:
        """A conversation with the worker that has the run, or that is to get a `fresh` one."""

    async def close(self) -> None: ...
