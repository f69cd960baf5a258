"""The two ways in which quorum gives up: before anything starts, or on one run."""

from typing import Literal

Stage = Literal["setup", "gauntlet", "capture", "checks", "qa-agent-misconfigured", "stopped", "compose", "unknown"]
"""Where a run broke. `gauntlet` is the drive: the time in which the agent works and is judged."""

Cause = Literal[
    "setup-failed",
    "pre-check-failed",
    "check-broken",
    "no-evidence",
    "no-trace",
    "agent-crashed",
    "rate-limited",
    "auth",
    "provider-error",
    "wrong-model",
    "qa-failed",
    "judge-unsure",
    "judge-errored",
    "budget",
    "stopped",
    "interrupted",
    "host-lost",
    "excluded",
    "internal",
]
"""Why a run is indeterminate."""
CUT_SHORT_CAUSES = ("stopped", "interrupted", "budget")
"""The run was ended before it could have a result, so a resume takes it up."""


class ConfigError(Exception):
    """A mistake in a lab file or on the command line. The message is one line naming file, place and cause."""


class RunError(Exception):
    """Ends one run as indeterminate."""

    def __init__(self, stage: Stage, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.stage = stage
        self.cause = cause
