"""A batch at a glance: how each arm stands, and the commonest causes of failure."""

from collections.abc import Iterator

from quorum_engine.campaign.state import BatchState
from quorum_tui.viewing.causes import Causes
from quorum_tui.viewing.cells import pass_rate
from quorum_tui.viewing.document import Line
from quorum_tui.viewing.spans import fit, width_of
from quorum_tui.viewing.wording import progress, tallied

_WIDEST_NAME, _BAR, _RATE = 28, 16, 16
_MOST_REASONS = 3


def synopsis(state: BatchState) -> list[Line]:
    return [*_arms(state), *_causes(state)]


def _arms(state: BatchState) -> Iterator[Line]:
    names = {
        name: [(name, "bold"), ("" if arm.mode == "live" else f" {arm.mode}", "dim italic")]
        for name, arm in state.arms.items()
    }
    width = min(max(map(width_of, names.values()), default=0), _WIDEST_NAME)
    for name, tally in state.arm_tallies.items():
        standing = [
            *progress(tally, _BAR),
            ("  ", ""),
            *fit(pass_rate(tally, _RATE - 1), _RATE),
            *tallied(state, tally),
        ]
        said = standing if tally.total() else [("not in the plan", "dim")]
        yield Line([*fit(names[name], width), ("  ", ""), *said], single=True)


def _causes(state: BatchState) -> Iterator[Line]:
    causes = Causes()
    causes.update(state, {run.ticket for run in state.runs.values()})
    for kind in sorted(causes.groups):
        yield Line()
        yield causes.heading(kind)
        for reason in causes.reasons(kind)[:_MOST_REASONS]:
            yield causes.line(kind, reason, 400)._replace(single=True)
