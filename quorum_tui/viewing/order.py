"""A new campaign as the form holds it, and as the command line that would start it."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from quorum_tui.cli.run_options import from_here


@dataclass(frozen=True)
class Field:
    name: str
    """A field of Suite, or `suite`."""
    label: str
    flag: str
    kind: Literal["one", "many", "words", "count", "dollars", "switch"]
    default: str
    meaning: str
    repeated: bool = False
    """Whether the flag is given once for each value."""


FIELDS = (
    Field("suite", "suite", "", "one", "none", "a saved campaign, from suites/"),
    Field("scenarios", "scenarios", "--scenarios", "many", "all", "the tasks: one row of the grid each"),
    Field(
        "coding_agents", "agents", "--coding-agents", "many", "every real one that is available", "the CLIs under test"
    ),
    Field(
        "credentials", "credentials", "--credentials", "many", "each agent's own", "the models and keys: a column each"
    ),
    Field(
        "plugins", "plugins", "--plugin", "words", "the default", "a column each; none is the control", repeated=True
    ),
    Field("repeat", "repeats", "--repeat", "count", "1", "runs of each cell, to see past luck"),
    Field("hosts", "hosts", "--host", "many", "the lab's", "the machines that run it", repeated=True),
    Field("jobs", "jobs", "--jobs", "count", "as the hosts allow", "how many runs go on at a time"),
    Field("budget_usd", "budget", "--budget-usd", "dollars", "no limit", "the batch stops when this is spent"),
    Field("rehearse", "rehearse", "--rehearse", "switch", "no", "real CLIs, a scripted model, no spend"),
)
HINTS = {
    "words": "DIR, DIR@GITREF or none, separated by commas",
    "count": "a whole number",
    "dollars": "dollars for the whole batch",
}


@dataclass(frozen=True)
class Order:
    lab: Path
    values: dict[str, Any]
    """Only what the operator has chosen."""

    def choosing(self, field: Field, value: object) -> "Order":
        others = {name: held for name, held in self.values.items() if name != field.name}
        return replace(self, values=others | {field.name: value} if value else others)

    def shown(self, field: Field) -> str:
        value = self.values.get(field.name, "")
        return ", ".join(value) if isinstance(value, tuple) else "yes" if value is True else str(value)

    @property
    def flags(self) -> dict[str, object]:
        plugins = tuple(map(from_here, self.values.get("plugins", ()))) or None
        return {name: value for name, value in self.values.items() if name != "suite"} | {"plugins": plugins}

    @property
    def command(self) -> str:
        words = ["quorum", "run-all"]
        for field in FIELDS:
            if field.name in self.values:
                words += filter(None, _words(field, self.values[field.name]))
        elsewhere = self.lab.resolve() != Path.cwd()
        return shlex.join([*words, *(("--lab", str(self.lab)) if elsewhere else ()), "--tui"])


def parsed(field: Field, text: str) -> object:
    """None for no text. Raises ValueError."""
    if not (text := text.strip()):
        return None
    if field.kind == "words":
        return tuple(filter(None, map(str.strip, text.split(","))))
    number = int(text) if field.kind == "count" else float(text.removeprefix("$"))
    if not 0 < number < float("inf"):
        raise ValueError(text)
    return int(number) if number == int(number) else number


def _words(field: Field, value: object) -> list[str]:
    if not isinstance(value, tuple):
        return [field.flag] if value is True else [field.flag, str(value)]
    return [word for one in (value if field.repeated else [",".join(value)]) for word in (field.flag, one)]
