"""Computes a batch's cost sheet, and stores it and the overview when an engine ends."""

from contextlib import suppress
from pathlib import Path

from quorum_engine.analysis.costs import Row, row_of, row_without_verdict, sheet_of
from quorum_engine.campaign.history import has_journal
from quorum_engine.campaign.overview import overview_of
from quorum_engine.campaign.state import BatchState
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.journal import ArmInfo, Spending
from quorum_engine.contracts.overview import COSTS, OVERVIEW, CostSheet
from quorum_engine.store.runs import read_verdict
from quorum_engine.store.targets import runs_root
from quorum_engine.store.views import write_view


def store_views(batch_dir: Path, state: BatchState, journal_bytes: int) -> None:
    """Needs no lock: a view says how much of the journal it stands for. Without one, readers are only slower."""
    with suppress(OSError, TypeError):
        write_view(batch_dir, OVERVIEW, journal_bytes, overview_of(state))
        write_view(batch_dir, COSTS, journal_bytes, batch_costs(batch_dir, state))


def batch_costs(batch_dir: Path, state: BatchState) -> CostSheet:
    """A run whose verdict cannot be read is a row too, since it may have cost something."""
    root, journalled = runs_root(batch_dir), has_journal(batch_dir)
    attempts = (run for run in state.runs.values() if journalled or not run.id.endswith("-unknown"))  # TSQ named none
    return sheet_of(
        [_row(root / run.id, run.ticket.scenario, state.arms[run.ticket.arm], run.spending) for run in attempts]
    )


def run_costs(run_dir: Path) -> CostSheet:
    return sheet_of([_row(run_dir, "?", ArmInfo(name="?", agent="?"), Spending())])


def _row(run_dir: Path, scenario: str, arm: ArmInfo, spending: Spending) -> Row:
    with suppress(ConfigError, ValueError):
        if verdict := read_verdict(run_dir):
            return row_of(verdict, run_dir.name, scenario, arm)
    return row_without_verdict(run_dir.name, scenario, arm, spending)
