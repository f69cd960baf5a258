"""The one interface through which a face watches and steers a batch."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from quorum_engine.contracts.control import Command, Reply
from quorum_engine.contracts.journal import Event

if TYPE_CHECKING:
    from quorum_engine.contracts.verdict import Verdict


@dataclass(frozen=True, slots=True)
class RunFile:
    path: str
    size: int
    modified: float


class BatchClient(Protocol):
    @property
    def address(self) -> str:
        """What to give `quorum attach` to come back."""

    @property
    def read_only(self) -> str | None:
        """Why this batch takes no commands, if it takes none."""

    def events(self) -> AsyncIterator[list[Event]]:
        """The journal from its start, then each new event, for ever. The caller counts as attached meanwhile."""

    async def send(self, command: Command) -> Reply:
        """Starts an engine first if the batch has none. A refusal is a Reply, never an exception."""

    async def stat(self, run_id: str, path: str) -> RunFile | None:
        """None unless `path` is a regular file in the run's folder, reached through no link."""

    async def read(self, run_id: str, path: str, offset: int, size: int) -> bytes: ...

    async def files(self, run_id: str) -> list[RunFile]:
        """The run's files, evidence first, up to a few thousand."""

    def changes(self, run_id: str) -> AsyncIterator[None]:
        """Yields at once, then whenever a file directly in the run's folder may have changed."""

    async def verdict(self, run_id: str) -> "Verdict | None":
        """The newest one, so a regrade's if there is any."""

    async def close(self) -> None: ...
