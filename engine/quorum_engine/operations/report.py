"""What every report of a batch says, and where a report may be written."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from quorum_engine.analysis.compare import compare
from quorum_engine.analysis.comparison import Comparison
from quorum_engine.analysis.gates import Ruling
from quorum_engine.analysis.summary import Summary, default_k, leaderboard, summarise
from quorum_engine.campaign.samples import baseline_of, groups_of
from quorum_engine.campaign.state import BatchState, Cell, Run, Slot, Status
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.journal import ArmInfo, Outcome
from quorum_engine.contracts.sample import Group
from quorum_engine.store.files import write_atomic
from quorum_engine.store.runs import read_json


@dataclass(frozen=True)
class Report:
    state: BatchState
    arms: list[Summary]
    """In the leaderboard's order."""
    comparisons: list[Comparison]
    ruling: Ruling | None = None
    """Under the gates that the batch was launched with, if it has any."""


@dataclass(frozen=True, slots=True)
class Row:
    """An attempt, a planned run that has none, or a cell outside the plan."""

    cell: Cell
    arm: ArmInfo
    slot: Slot | None = None
    run: Run | None = None
    role: Literal["counted", "extra", "superseded"] = "counted"

    @property
    def outcome(self) -> Outcome | None:
        return self.run.outcome if self.run else None

    @property
    def status(self) -> Status | Literal["unavailable"]:
        if self.run:
            return self.run.outcome.final if self.run.outcome else "running"
        if self.slot:
            return self.slot.status
        return "unavailable" if self.cell.excluded and self.cell.excluded.reason == "unavailable" else "skipped"


def report_of(state: BatchState) -> Report:
    groups = groups_of(state)
    k = default_k(groups)
    summaries = {group.name: summarise(group, k) for group in groups}
    ranked = [summaries[standing.name] for standing in leaderboard(list(summaries.values()))]
    return Report(state, ranked, list(_comparisons(state, [group for group in groups if group.samples])))


def stored_report(state: BatchState, batch_dir: Path) -> Report:
    from quorum_engine.operations.gate import own_ruling
    from quorum_engine.operations.sources import source_of

    return replace(report_of(state), ruling=own_ruling(source_of(state, batch_dir)))


def _comparisons(state: BatchState, groups: list[Group]) -> Iterator[Comparison]:
    """Each arm against the baseline, or against the first arm of its own mode: live runs are no match for scripts."""
    named = baseline_of(state) if groups else None
    baselines: dict[str, Group] = {}
    for group in sorted(groups, key=lambda group: group.name != named):
        if (baseline := baselines.setdefault(group.mode, group)) is not group:
            yield compare(baseline, group)


def rows(state: BatchState, cells: Iterable[Cell] | None = None) -> Iterator[Row]:
    """Each planned run and each cell outside the plan has exactly one counted row."""
    for cell in cells or state.cells.values():
        arm = state.arms[cell.arm]
        if cell.excluded:
            yield Row(cell, arm)
        for slot in cell.slots:
            standing = None if slot.status == "queued" else slot.counted
            yield from (Row(cell, arm, slot, run, "superseded") for run in slot.runs if run is not standing)
            yield Row(cell, arm, slot, standing, "extra" if slot.extra else "counted")


def eligible_cells(manifest: Path) -> list[tuple[str, str]]:
    """The scenarios and agents of a grid manifest that can run."""
    try:
        cells = (cell for cell in read_json(manifest)["cells"] if cell["eligible"])
        return list(dict.fromkeys((str(cell["scenario"]), str(cell["agent"])) for cell in cells))
    except (KeyError, TypeError) as error:
        raise ConfigError(f"{manifest}: not a grid manifest; `quorum grid-manifest` writes one") from error


def refuse_unwritable(path: Path, option: str) -> None:
    """Leaves nothing behind."""
    try:
        if path.is_dir():
            raise ConfigError(f"{option}: {path} is a folder; name a file")
        if not is_stream(path):
            tempfile.NamedTemporaryFile(dir=next(filter(Path.exists, path.resolve().parents))).close()
    except (OSError, ValueError, RuntimeError) as error:
        raise _unwritable(path, option, error) from error


def save(path: Path, data: bytes, option: str) -> None:
    try:
        if is_stream(path):
            with path.open("ab") as stream:
                stream.write(data)
        else:
            path.resolve().parent.mkdir(parents=True, exist_ok=True)
            write_atomic(path.resolve(), data)
    except OSError as error:
        raise _unwritable(path, option, error) from error


def is_stream(path: Path) -> bool:
    """A pipe or a device is written to, never replaced."""
    return path.exists() and (not path.is_file() or path.absolute().parent in (Path("/dev"), Path("/dev/fd")))


def _unwritable(path: Path, option: str, error: Exception) -> ConfigError:
    return ConfigError(f"{option}: cannot write {path}: {getattr(error, 'strerror', None) or error}")
