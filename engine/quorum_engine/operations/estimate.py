"""What a campaign should cost and take, going by earlier runs of the same cells."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean

from quorum_engine.campaign.draft import Draft
from quorum_engine.campaign.history import load_state
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.journal import Outcome
from quorum_engine.contracts.run import Arm
from quorum_engine.store.targets import batches

RECENT_BATCHES = 50
_Key = tuple[str, str, str | None, str]


@dataclass(frozen=True)
class CellEstimate:
    """For one run of the cell. None is unknown."""

    scenario: str
    arm: str
    earlier_runs: int
    usd: float | None
    seconds: float | None


@dataclass(frozen=True)
class Estimate:
    """The totals cover the cells that have a figure, and are None if none has."""

    runs: int
    usd: float | None
    seconds: float | None
    runs_of_unknown_cost: int
    runs_of_unknown_time: int
    cells: list[CellEstimate]


def estimate(draft: Draft) -> Estimate:
    history, repeat = _history(draft), draft.suite.repeat
    cells, lanes = [], defaultdict[str, float](float)
    for scenario, arm in draft.cells:
        earlier = history.get((scenario.name, arm.agent.name, arm.credential_name, arm.mode), [])
        costs = [
            one.spending.usd for one in earlier if one.spending.agent_usd is not None and not one.spending.unpriced
        ]
        times = [one.seconds for one in earlier if one.seconds is not None]
        usd = 0.0 if arm.mode != "live" else fmean(costs) if costs else None
        cells.append(CellEstimate(scenario.name, arm.name, len(earlier), usd, fmean(times) if times else None))
        lanes[arm.limiter_key] += repeat * _share_of_limiter(arm, cells[-1].seconds or 0)
    costs = [cell.usd for cell in cells if cell.usd is not None]
    times = [cell.seconds for cell in cells if cell.seconds is not None]
    return Estimate(
        runs=len(cells) * repeat,
        usd=round(sum(costs) * repeat, 6) if costs else None,
        seconds=round(max(sum(times) * repeat / draft.suite.jobs, *times, *lanes.values()), 1) if times else None,
        runs_of_unknown_cost=(len(cells) - len(costs)) * repeat,
        runs_of_unknown_time=(len(cells) - len(times)) * repeat,
        cells=cells,
    )


def _share_of_limiter(arm: Arm, seconds: float) -> float:
    """How long one run keeps the next on its limiter from starting."""
    return max(seconds / arm.max_concurrency, arm.credential.launch_spacing_seconds if arm.credential else 0)


def _history(draft: Draft) -> dict[_Key, list[Outcome]]:
    history = defaultdict[_Key, list[Outcome]](list)
    for batch_dir in batches(draft.out_root)[-RECENT_BATCHES:]:
        with suppress(ConfigError):
            state = load_state(batch_dir)
            for run in state.runs.values():
                if run.outcome and run.outcome.final != "indeterminate":
                    arm = state.arms[run.ticket.arm]
                    history[run.ticket.scenario, arm.agent, arm.credential, arm.mode].append(run.outcome)
    return history
