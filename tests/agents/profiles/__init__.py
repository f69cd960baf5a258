"""What the conformance suite must know about each family. A module here is named for one and defines `PROFILE`."""

from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from quorum_engine.contracts.credential import Credential


@dataclass(frozen=True)
class Profile:
    credential: Credential
    """Gives the model and the wire API. The suite points it at the scripted model."""
    env: dict[str, str] = field(default_factory=dict)
    """Added to the agent file's `env`, to shorten the CLI's retries."""
    subagents: bool = True
    """If not, the steps of an Agent step run inline."""
    console: bool = True
    questions: bool = False
    """Whether an AskUserQuestion step opens a menu in the console, which Enter answers."""
    stand_in: Path | None = None
    """A folder to put first on PATH, holding a program that plays a CLI which cannot be installed."""
    canonical: dict[str, str] = field(default_factory=dict)
    """Where the CLI lacks a tool: the canonical name under which that step shows, such as `{"Read": "Bash"}`."""
    plumbing: tuple[str, ...] = ()
    """Names in the trace of calls that belong to no step, such as one that waits for a subagent."""
    trims_prompts: bool = False
    """Whether the CLI itself strips white space from both ends of a message."""
    longest_prompt: int = 200_000
    """In bytes. Less for a CLI that takes a prompt only as an argument."""


def profiles():
    return {module.name: import_module(f"{__name__}.{module.name}").PROFILE for module in iter_modules(__path__)}
