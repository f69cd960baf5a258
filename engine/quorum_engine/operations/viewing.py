"""What `show` and `costs` print: a batch's stored views while they are fresh, else the same computed afresh."""

from pathlib import Path
from typing import Any

from quorum_engine.contracts.overview import COSTS, OVERVIEW, CostSheet, Overview
from quorum_engine.store.targets import is_batch
from quorum_engine.store.views import read_view


def overview(batch_dir: Path) -> Overview:
    return read_view(batch_dir, OVERVIEW) or _computed_overview(batch_dir)


def cost_sheet(folder: Path) -> CostSheet:
    """Of a run, or of every attempt in a batch."""
    return (is_batch(folder) and read_view(folder, COSTS)) or _computed_costs(folder)


def as_rows(columns: dict[str, Any]) -> list[dict[str, Any]]:
    lists = [as_rows(column) if isinstance(column, dict) else column for column in columns.values()]
    return [dict(zip(columns, values, strict=True)) for values in zip(*lists, strict=True)]


def _computed_overview(batch_dir: Path) -> Overview:
    from quorum_engine.campaign.history import load_state
    from quorum_engine.campaign.overview import overview_of

    return overview_of(load_state(batch_dir))


def _computed_costs(folder: Path) -> CostSheet:
    from quorum_engine.campaign.history import load_state
    from quorum_engine.campaign.views import batch_costs, run_costs

    return batch_costs(folder, load_state(folder, outcomes=False)) if is_batch(folder) else run_costs(folder)
