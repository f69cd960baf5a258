"""The engine's statistics for a batch, and the series to plot. It is slow to import, so it is imported aside."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from quorum_engine.analysis.comparison import Comparison
from quorum_engine.analysis.summary import Standing, Summary, default_k, leaderboard, summarise
from quorum_engine.campaign.samples import baseline_of, groups_of
from quorum_engine.campaign.state import BatchState
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.sample import Group
from quorum_engine.operations.compare import against_baseline


@dataclass(frozen=True)
class Reading:
    """What is taken from the state while it holds still."""

    groups: list[Group]
    baseline: str
    real_money: bool
    course: list[tuple[float, float]]
    """Seconds since the first start, and the dollars spent by then on live arms; with no live arm, the runs ended."""


@dataclass(frozen=True)
class Standings:
    reading: Reading
    board: list[tuple[Standing, Summary]]
    comparisons: Sequence[Comparison]
    no_comparison: str


def read(state: BatchState, now: float) -> Reading:
    runs, real = state.runs.values(), state.real_money
    began = min((run.started for run in runs), default=now)
    if real:
        live = (run for run in runs if state.arms[run.ticket.arm].mode == "live")
        steps = sorted(((run.finished or now) - began, run.spending.usd) for run in live)
    else:
        steps = sorted((run.finished - began, 1.0) for run in runs if run.finished)
    course = list(zip((at for at, _ in steps), accumulate(amount for _, amount in steps), strict=True))
    return Reading(groups_of(state), baseline_of(state) if state.arms else "", real, course)


def standings(reading: Reading) -> Standings:
    groups = [group for group in reading.groups if group.samples]
    k = default_k(groups)
    summaries = {group.label: summarise(group, k) for group in groups}
    board = [(one, summaries[one.label]) for one in leaderboard(list(summaries.values()))]
    if len(groups) < 2:
        return Standings(reading, board, (), "One arm alone has nothing to be compared with.")
    try:
        return Standings(reading, board, against_baseline(groups, reading.baseline), "")
    except ConfigError as error:
        return Standings(reading, board, (), str(error))
