"""What a client may ask of an engine: one JSON line each way on the control socket."""

from typing import Annotated, Literal

from pydantic import Field

from quorum_engine.contracts.base import Authored, Shape
from quorum_engine.contracts.journal import Outcome, Ticket

MAX_JOBS = 10_000


class Selecting(Authored):
    """Whole cells as (scenario, arm), single slots, or the whole batch."""

    cells: tuple[tuple[str, str], ...] = ()
    tickets: tuple[Ticket, ...] = ()
    everything: bool = False


class Start(Selecting):
    """Queues what was never run or was cut short. Unless it selects everything, these go first, even while paused."""

    command: Literal["start"] = "start"


class Stop(Selecting):
    """Stops what is running and takes what is waiting out of the queue."""

    command: Literal["stop"] = "stop"


class Rerun(Selecting):
    """Tries an indeterminate slot again; adds an extra slot for any other. No run is ever replaced."""

    command: Literal["rerun"] = "rerun"
    only: tuple[Literal["fail", "indeterminate"], ...] = ()


class Adjust(Authored):
    command: Literal["adjust"] = "adjust"
    jobs: int | None = Field(default=None, ge=1, le=MAX_JOBS)
    paused: bool | None = None
    budget_usd: float | None = Field(default=None, gt=0)


class Note(Authored):
    command: Literal["note"] = "note"
    run_id: str
    text: str = Field(min_length=1, max_length=10_000)


class RecordRegrade(Authored):
    command: Literal["regraded"] = "regraded"
    run_id: str
    outcome: Outcome


Command = Annotated[Start | Stop | Rerun | Adjust | Note | RecordRegrade, Field(discriminator="command")]


class Reply(Shape):
    ok: bool
    message: str = ""
    tickets: tuple[Ticket, ...] = ()
    """The slots that the command affected."""
