"""The costs of a run, or of every attempt in a batch."""

from contextlib import suppress
from pathlib import Path

from quorum_engine.analysis.costs import Row, row_of, row_without_verdict
from quorum_engine.campaign.history import has_journal, load_state
from quorum_engine.campaign.state import BatchState, Run
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.journal import ArmInfo, Spending
from quorum_engine.store.runs import read_verdict
from quorum_engine.store.targets import find_target, is_batch, runs_root


def cost_rows(target: str | None, results_root: Path) -> list[Row]:
    """A run whose verdict cannot be read is a row too, since it may have cost something."""
    folder = find_target(target, results_root)
    if not is_batch(folder):
        nobody = ArmInfo(name="?", agent="?")
        return [_row(folder, "?", nobody, Spending())]
    state, root = load_state(folder), runs_root(folder)
    return [
        _row(root / run.id, run.ticket.scenario, state.arms[run.ticket.arm], run.spending)
        for run in _attempts(folder, state)
    ]


def row_document(row: Row) -> dict[str, object]:
    return vars(row) | {"labels": row.labels and row.labels.model_dump()}


def _attempts(batch_dir: Path, state: BatchState) -> list[Run]:
    """A line of a TSQ batch may name no run; the state then holds a placeholder."""
    journalled = has_journal(batch_dir)
    return [run for run in state.runs.values() if journalled or not run.id.endswith("-unknown")]


def _row(run_dir: Path, scenario: str, arm: ArmInfo, spending: Spending) -> Row:
    with suppress(ConfigError, ValueError):
        if verdict := read_verdict(run_dir):
            return row_of(verdict, run_dir.name, scenario, arm)
    return row_without_verdict(run_dir.name, scenario, arm, spending)
