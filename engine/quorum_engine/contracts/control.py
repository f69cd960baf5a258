"""What a client may ask of an engine: one JSON line each way on the control socket."""

import math
from typing import Literal

from quorum_engine.contracts.journal import Outcome, Ticket
from quorum_engine.contracts.record import Record

MAX_JOBS = 10_000
LONGEST_NOTE = 10_000


class _Command(Record, frozen=True, tag_field="command", forbid_unknown_fields=True):
    """A value out of range is a ValueError."""


class Selecting(_Command, frozen=True, kw_only=True):
    """Whole cells as (scenario, arm), single slots, or the whole batch."""

    cells: tuple[tuple[str, str], ...] = ()
    tickets: tuple[Ticket, ...] = ()
    everything: bool = False


class Start(Selecting, frozen=True, kw_only=True, tag="start"):
    """Queues what was never run or was cut short. Unless it selects everything, these go first, even while paused."""


class Stop(Selecting, frozen=True, kw_only=True, tag="stop"):
    """Stops what is running and takes what is waiting out of the queue."""


class Rerun(Selecting, frozen=True, kw_only=True, tag="rerun"):
    """Tries an indeterminate slot again; adds an extra slot for any other. No run is ever replaced."""

    only: tuple[Literal["fail", "indeterminate"], ...] = ()


class Adjust(_Command, frozen=True, kw_only=True, tag="adjust"):
    jobs: int | None = None
    paused: bool | None = None
    budget_usd: float | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and not 1 <= self.jobs <= MAX_JOBS:
            raise ValueError(f"--jobs: must be from 1 to {MAX_JOBS:,}")
        if self.budget_usd is not None and not 0 < self.budget_usd < math.inf:
            raise ValueError("--budget-usd: must be a number above 0")


class Note(_Command, frozen=True, kw_only=True, tag="note"):
    run_id: str
    text: str

    def __post_init__(self) -> None:
        if not 1 <= len(self.text) <= LONGEST_NOTE:
            raise ValueError(f"a note has from 1 to {LONGEST_NOTE:,} characters")


class RecordRegrade(_Command, frozen=True, kw_only=True, tag="regraded"):
    run_id: str
    outcome: Outcome


Command = Start | Stop | Rerun | Adjust | Note | RecordRegrade


class Reply(Record, frozen=True, kw_only=True):
    ok: bool
    message: str = ""
    tickets: tuple[Ticket, ...] = ()
    """The slots that the command affected."""
