"""What an engine and a remote worker say to each other. A conversation is one request and what follows from it."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from pydantic import Field, GetPydanticSchema
from pydantic_core import core_schema

from quorum_engine.contracts.base import Shape
from quorum_engine.contracts.control import Command
from quorum_engine.contracts.journal import Phase, Spending
from quorum_engine.contracts.run import Arm, Conditions, RunSpec
from quorum_engine.contracts.scenario import DriverName

PROTOCOL_VERSION = 1

Name = Annotated[str, Field(pattern=r"^[^/\x00.][^/\x00]*$", max_length=255)]
"""One step of a path."""
Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{16,64}$")]
Variables = Annotated[dict[str, str], Field(repr=False)]
"""Keys among them, so a message that has these is never stored or logged."""
AS_RECORD = GetPydanticSchema(
    lambda kind, _: core_schema.no_info_plain_validator_function(
        partial(msgspec.convert, type=kind),
        serialization=core_schema.plain_serializer_function_ser_schema(msgspec.to_builtins),
    )
)
"""Marks a field that holds a Record."""


class Parcel(Shape):
    """A folder of the engine's machine that runs read."""

    origin: Path
    digest: Digest


class Greet(Shape):
    """Answered by Hello. That is then repeated, and its end or its silence means that the worker is gone."""

    say: Literal["greet"] = "greet"
    repeat_seconds: float = Field(default=10, gt=0)


class Hello(Shape):
    say: Literal["hello"] = "hello"
    protocol: int = PROTOCOL_VERSION
    version: str
    node: str
    platform: str
    cpus: int | None
    load: float
    free_bytes: int
    running: int | None


class Survey(Shape):
    say: Literal["survey"] = "survey"
    conditions: Conditions
    arms: tuple[Arm, ...] = ()
    tools: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """Those words of the arms' command lines that name a file on the engine's machine."""
    drivers: tuple[DriverName, ...] = ()
    """Those that the grader must be able to serve."""
    rehearse: bool = False
    parcels: tuple[Parcel, ...] = ()
    variables: Variables = {}


class Readiness(Shape):
    """Whether one host can run one arm."""

    problem: str | None = None
    remedy: str | None = None
    installed: bool = True
    cli_version: str | None = None
    takes_turns: bool = False


class Surveyed(Shape):
    say: Literal["surveyed"] = "surveyed"
    arms: dict[str, Readiness]
    sandbox_problem: str | None = None
    grader_problem: str | None = None
    missing_tools: tuple[str, ...] = ()


class Allow(Shape):
    """The most that a run may spend in all; None where there is no budget."""

    say: Literal["allow"] = "allow"
    usd: float | None = None
    serial: int = 0


class Attend(Shape):
    """Follows a run to its end. However often this is sent, the run executes at most once."""

    say: Literal["attend"] = "attend"
    run_id: Name
    spec: RunSpec
    sent: float
    """A request that a dead link delivers late must not displace a newer one."""
    may_start: bool
    finished_only: bool = False
    grading: bool = False
    """The run's folder follows the first Progress, to be graded for as long as this conversation lasts."""
    allow: Allow
    parcels: tuple[Parcel, ...] = ()
    variables: Variables = {}
    credentials: str
    started: float
    spending: Annotated[Spending, AS_RECORD]
    mirrored: dict[str, int] = {}
    """How much of each growing file the engine has."""


class Halt(Shape):
    say: Literal["halt"] = "halt"


class Progress(Shape):
    """All that there is to know of a run in flight, so that a lost one costs nothing."""

    say: Literal["progress"] = "progress"
    phase: Phase
    spending: Annotated[Spending, AS_RECORD]
    throttles: int
    retry_after: float | None
    serial: int
    """Of the allowance that binds it."""


class Mirror(Shape):
    """Carries bytes that belong at `offset` in a file, or with no offset the whole file."""

    say: Literal["mirror"] = "mirror"
    name: str
    offset: int | None = None


class Need(Shape):
    """Asks for a parcel's archive."""

    say: Literal["need"] = "need"
    digest: Digest


class Piece(Shape):
    """Carries part of an archive."""

    say: Literal["piece"] = "piece"
    last: bool = False
    left_out: int = 0
    """How many files did not fit in it."""


class Absent(Shape):
    """The worker has no results of this run."""

    say: Literal["absent"] = "absent"
    at_work: bool = False


class Done(Shape):
    """What was sent has been stored."""

    say: Literal["done"] = "done"
    whole: bool = True


class Refused(Shape):
    say: Literal["refused"] = "refused"
    message: str


class Batch(Shape):
    """Turns the conversation to one batch whose engine belongs on the worker's machine. Answered by a Value."""

    say: Literal["batch"] = "batch"
    name: str | None
    arriving: bool = False
    """Its folder follows."""


class Ask(Shape):
    """A method of the batch's client. Answered by one Value, by Values for ever, or by an archive."""

    say: Literal["ask"] = "ask"
    method: Literal["events", "send", "stat", "read", "files", "changes", "verdict", "history", "folder"]
    run_id: Name | None = None
    path: str = ""
    offset: int = 0
    size: int = 0
    command: Annotated[Command | None, AS_RECORD] = None
    variables: Variables = {}


class Value(Shape):
    """Carries JSON, or a file's bytes."""

    say: Literal["value"] = "value"


Message = Annotated[
    Greet
    | Hello
    | Survey
    | Surveyed
    | Attend
    | Allow
    | Halt
    | Progress
    | Mirror
    | Need
    | Piece
    | Absent
    | Done
    | Refused
    | Batch
    | Ask
    | Value,
    Field(discriminator="say"),
]
