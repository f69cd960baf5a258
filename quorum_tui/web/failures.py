"""The counted runs that did not pass, by cause, the commonest first."""

from dataclasses import dataclass

from quorum_engine.campaign.state import BatchState, Run
from quorum_tui.viewing.causes import Causes

MOST_REASONS = 30


@dataclass(frozen=True)
class Failures:
    final: str
    label: str
    fault: str
    runs: int
    reasons: list[tuple[str, list[Run]]]
    other_reasons: int


def failures(state: BatchState) -> list[Failures]:
    causes, found = Causes(), []
    causes.update(state, (slot.ticket for slot in state.slots() if not slot.extra))
    for kind, filed in causes.groups.items():
        reasons = sorted(((reason, list(runs.values())) for reason, runs in filed.items()), key=lambda r: -len(r[1]))
        runs = sum(map(len, filed.values()))
        found.append(Failures(*kind, runs, reasons[:MOST_REASONS], len(reasons[MOST_REASONS:])))
    return sorted(found, key=lambda group: (group.final, -group.runs))
