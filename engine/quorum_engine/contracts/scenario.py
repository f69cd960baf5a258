"""A scenario, as read from its folder."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from quorum_engine.contracts.base import Shape
from quorum_engine.contracts.solution import Solution

DriverName = Literal["script", "qa", "gauntlet"]
Tier = Literal["sentinel", "full", "adhoc"]


class Scope(Shape):
    """How much a run may change. A value equal to its limit passes."""

    max_changed_files: int | None = None
    max_diff_lines: int | None = None
    allowed_paths: tuple[str, ...] | None = None


class Scenario(Shape):
    name: str
    path: Path
    title: str = ""
    draft: bool = False
    tags: tuple[str, ...] = ()
    tier: Tier = "full"
    driver: DriverName = "qa"
    max_seconds: float | None = None
    scope: Scope = Field(default_factory=Scope)
    brief: str = ""
    """The story's text before its criteria: all that the QA user may see."""
    criteria: tuple[str, ...] = ()
    criteria_text: str = ""
    turns: tuple[str, ...] = ()
    """The messages of task.md."""
    checks: str = ""
    """The text of checks.sh, with LF line ends."""
    setup: str | None = None
    """The text of setup.sh, with LF line ends."""
    coding_agents: tuple[str, ...] | None = None
    oses: tuple[str, ...] | None = None
    solutions: dict[str, Solution] = {}
