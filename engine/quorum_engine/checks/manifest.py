"""checks-manifest.json: the checks that a run must record, no more and no fewer."""

import shlex
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import Field

from quorum_engine.checks.arguments import Unexpanded
from quorum_engine.checks.catalog import Undecided, parse
from quorum_engine.checks.json_file import load_json
from quorum_engine.checks.plain import Line, NotPlain, read_plain, without_quotes
from quorum_engine.checks.verb import Misuse
from quorum_engine.contracts.base import Shape
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.scenario import Scenario
from quorum_engine.contracts.verdict import CheckRecord
from quorum_engine.store.files import pretty

FILE = "checks-manifest.json"


class Key(NamedTuple):
    phase: str
    check: str
    args: tuple[str, ...] | None
    """None stands for any."""
    negated: bool

    def __str__(self) -> str:
        args = " …" if self.args is None else "".join(f" {shlex.quote(arg)}" for arg in self.args)
        return f"{self.phase}: {'not ' if self.negated else ''}{self.check}{args}"


class Entry(Shape):
    phase: Literal["pre", "post"]
    check: str
    args: tuple[str, ...] | None
    negated: bool
    count: int = Field(ge=1)


class Manifest(Shape):
    schema_version: Literal[1]
    entries: tuple[Entry, ...]


class Unextractable(Exception):
    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"no manifest can be extracted: {reason}")
        self.line = line


def read_manifest(scenario_dir: Path) -> Counter[Key] | None:
    """None if there is no manifest. Raises ValueError if it is unreadable."""
    if not (scenario_dir / FILE).exists():
        return None
    expected: Counter[Key] = Counter()
    for entry in load_json(scenario_dir / FILE, Manifest).entries:
        expected[Key(entry.phase, entry.check, entry.args, entry.negated)] += entry.count
    return expected


def extract(checks: str) -> Counter[Key]:
    """Raises Unextractable."""
    phases = read_plain(checks)
    if isinstance(phases, NotPlain):
        raise Unextractable(*phases)
    return Counter(_key(phase, line) for phase, lines in phases.items() for line in lines)


def write_manifest(scenario: Scenario) -> bool:
    """Brings the scenario's manifest up to date, and says whether that changed the file. Raises ConfigError."""
    path = scenario.path / FILE
    try:
        entries = [{**key._asdict(), "count": count} for key, count in extract(scenario.checks).items()]
        content = pretty({"schema_version": 1, "entries": entries})
        if changed := not path.is_file() or path.read_bytes() != content:
            path.write_bytes(content)
    except Unextractable as error:
        raise ConfigError(f"{scenario.path / 'checks.sh'}:{error.line}: {error}") from None
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    return changed


def mismatch(expected: Counter[Key], records: Iterable[CheckRecord], *, complete: bool = True) -> str | None:
    """Entries without a record count only if the phases were `complete`."""
    recorded = Counter(Key(record.phase, record.check, record.args, record.negated) for record in records)
    missing, extra = expected - recorded, []
    for key in (recorded - expected).elements():
        if missing[wildcard := key._replace(args=None)]:
            missing[wildcard] -= 1
        else:
            extra.append(key)
    problems = [f"no record of {key}" for key in +missing if complete] + [f"no entry for {key}" for key in extra]
    return f"the checks that ran differ from {FILE}: {'; '.join(problems[:5])}" if problems else None


def _key(phase: str, line: Line) -> Key:
    try:
        check = parse(line.words)
    except Misuse as error:
        raise Unextractable(line.number, str(error)) from None
    except Undecided:
        raise Unextractable(line.number, "the verb is not written out") from None
    name, args = check.recorded_as
    written = tuple(without_quotes(arg) if isinstance(arg, Unexpanded) else arg for arg in args)
    return Key(phase, name, None if "$" in line.text else written, check.negated)
