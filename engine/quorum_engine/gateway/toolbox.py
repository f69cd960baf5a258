"""How an adapter tells the scripted model what its CLI's tools are called."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from quorum_engine.contracts.solution import Step


@dataclass(frozen=True)
class NativeCall:
    name: str
    arguments: dict[str, Any] | str
    """Text for a free-form (custom) tool."""
    namespace: str | None = None


@dataclass(frozen=True)
class Offer:
    """What the request being answered makes available."""

    model: str
    tools: frozenset[str]
    """The names of its tools; one in a namespace is `namespace.name`."""
    cwd: Path
    last_result: str
    """The text of the newest tool result in the conversation."""


class Toolbox(Protocol):
    def calls(self, step: Step, offer: Offer) -> tuple[NativeCall, ...]:
        """The CLI's own calls for one canonical step, one per model response. It is asked again for each of them.

        No calls for an Agent step means that the CLI has no subagents: the step's own steps then run inline.
        """

    def subagent_reply(self, text: str, offer: Offer) -> NativeCall | None:
        """The call with which a subagent hands back its answer, where plain text does not do that."""

    def side_reply(self, body: Mapping[str, Any]) -> str | None:
        """The answer to a request that is no part of the conversation (a title, a routing choice), else None."""
