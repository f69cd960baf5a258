"""`verdict.json`."""

import shlex
from typing import Literal

from pydantic import Field

from quorum_engine.contracts.base import Shape
from quorum_engine.contracts.credential import Labels
from quorum_engine.contracts.economics import Economics
from quorum_engine.contracts.errors import Cause, RunError, Stage
from quorum_engine.contracts.terms import Final, Mode

Transient = Literal["process", "tmp"]
Limit = Literal["time", "turns", "tokens", "cost"]


class CheckRecord(Shape):
    check: str
    args: tuple[str, ...]
    negated: bool
    passed: bool
    detail: str | None
    phase: Literal["pre", "post"]
    weight: float = 1
    broken: bool = False
    """The check could not be evaluated, so it says nothing about the agent. `passed` is false."""

    @property
    def line(self) -> str:
        return ("not " if self.negated else "") + shlex.join((self.check, *self.args))


class Criterion(Shape):
    criterion: str
    verdict: Literal["pass", "fail", "unclear"]
    evidence: str = ""
    citations: tuple[str, ...] = ()


class Judgement(Shape):
    status: Literal["pass", "fail", "investigate", "errored"]
    summary: str = ""
    reasoning: str = ""
    run_id: str | None = None
    criteria: tuple[Criterion, ...] = ()
    scripted: bool = False
    """A rehearsal's script stood in for the judge, so its pass is no evidence."""
    model: str | None = None
    """The one that answered, where quorum's own judge asked."""


class Problem(Shape):
    """Why a run is indeterminate."""

    stage: Stage
    message: str
    cause: Cause | None = None

    @classmethod
    def of(cls, error: RunError) -> "Problem":
        return cls(stage=error.stage, cause=error.cause, message=str(error))


class ChangedFile(Shape):
    path: str
    status: Literal["added", "modified", "deleted"]
    added: int
    removed: int


class Changes(Shape):
    """The workdir against its state after setup, committed or not."""

    files: tuple[ChangedFile, ...] = ()

    @property
    def diff_lines(self) -> int:
        return sum(file.added + file.removed for file in self.files)


class Provenance(Shape):
    superpowers_rev: str | None = None
    superpowers_dirty: bool | None = None
    harness_rev: str | None = None
    agent_cli_version: str | None = None
    gauntlet_version: str | None = None
    host_platform: str | None = None
    quorum_version: str | None = None
    scenario_digest: str | None = None
    sandbox: str | None = None
    host: str | None = None
    run_dir: str | None = None
    """Where the run was on that host, which is the path that its evidence names."""
    answered_by: tuple[str, ...] = ()


class Verdict(Shape):
    schema_: int = Field(default=1, alias="schema")
    final: Final
    final_reason: str
    gauntlet: Judgement | None = None
    checks: tuple[CheckRecord, ...] = ()
    error: Problem | None = None
    economics: Economics | None = None
    scenario: str | None = None
    coding_agent: str | None = None
    started_at: str | None = None
    finished_at: str | None = None
    credential: str | None = None
    os: str | None = None
    labels: Labels | None = Field(default=None, exclude_if=lambda labels: labels is None)
    provenance: Provenance = Field(default_factory=Provenance)
    batch: str | None = None
    arm: str | None = None
    plugin: str | None = None
    mode: Mode = "live"
    driver: str | None = None
    score: float | None = None
    changes: Changes | None = None
    turns: int | None = None
    """Model responses, subagents' included."""
    agent_seconds: float | None = None
    limit_reached: Limit | None = None
    trace_gap: str | None = None
    """Why the trace may lack a call, if it may."""
    gradable: bool = False
    """The agent had its fair attempt, so the run can be graded again."""
    checked: bool = False
    """Its post-checks ran to their end, so `checks` is whole."""
    transients: tuple[Transient, ...] | None = None
    """What its post-checks could use that ended with the run: a live process, files in its /tmp."""
    delay: Problem | None = None
    """Why a fault would not be the agent's doing."""
    notes: tuple[str, ...] = ()
    regraded_at: str | None = None
