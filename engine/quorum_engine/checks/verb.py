"""What a verb is, and the ways in which it can end."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import NamedTuple


class Outcome(NamedTuple):
    holds: bool
    detail: str
    """What was found. It is shown when the check fails, negated or not."""
    invertible: bool = True
    """False if the statement fails for a reason that is no evidence of its opposite."""


class Spoiled(Exception):
    """What the verb looks at is in no state to pass, negated or not: the check fails."""


class Broken(Exception):
    """The check says nothing about the agent."""


class Misuse(Broken):
    """The check is written wrongly."""


@dataclass(frozen=True)
class Verb:
    usage: str
    """Its name, then a word for each argument: `[X]` is optional, `X...` one or more, `a|b` a choice.

    RE, OP, N and MATCHER are validated as such.
    """
    run: Callable[..., Awaitable[Outcome]]
    """Called with the Site and the arguments."""
    needs_trace: bool = False
    negative: bool = False
    """It passes when the agent does nothing."""
    exact: bool = False
    """Surplus arguments are an error; other verbs ignore them."""

    @property
    def name(self) -> str:
        return self.usage.partition(" ")[0]

    @property
    def parameters(self) -> list[str]:
        return self.usage.split()[1:]

    @property
    def most_arguments(self) -> int | None:
        return None if self.usage.endswith("...") else len(self.parameters)
