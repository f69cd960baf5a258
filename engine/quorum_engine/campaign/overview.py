"""A batch's state as the plain documents that its text is printed from."""

from collections import Counter

from quorum_engine.campaign.state import BatchState, Cell, Slot
from quorum_engine.contracts.overview import Fault, Heading, Overview, Standing

_MOST_FAULTS = 20


def overview_of(state: BatchState) -> Overview:
    faulty = [slot.counted for slot in state.slots() if slot.status in ("fail", "indeterminate")]
    return Overview(
        heading=heading_of(state),
        standing=standing_of(state),
        matrix={name: [_cell(state.cells[name, arm]) for arm in state.arms] for name in state.scenarios},
        faults=[
            Fault(run_id=run.id, final=run.outcome.final, triage=run.outcome.triage, reason=run.outcome.reason)
            for run in faulty[:_MOST_FAULTS]
            if run and run.outcome
        ],
        more_faults=max(0, len(faulty) - _MOST_FAULTS),
    )


def heading_of(state: BatchState) -> Heading:
    return Heading(
        id=state.id,
        title=state.opened.title,
        scenarios=len(state.scenarios),
        repeat=state.opened.repeat,
        jobs=state.jobs,
        modes=_modes(state),
    )


def standing_of(state: BatchState) -> Standing:
    unavailable = Counter((cell.arm, cell.detail) for cell in state.opened.excluded if cell.reason == "unavailable")
    return Standing(
        modes=_modes(state),
        tallies={arm: {status: n for status, n in tally.items() if n} for arm, tally in state.arm_tallies.items()},
        unavailable=[(arm, why, n) for (arm, why), n in unavailable.items()],
        spent_usd=state.spent_usd,
        budget_usd=state.budget_usd,
        unpriced_runs=state.unpriced_runs,
        extra=Counter(slot.status for slot in state.slots() if slot.extra),
        regraded=sum(bool(run.regrades) for run in state.runs.values()),
        not_run=Counter(slot.holdup or "stopped" for slot in state.slots() if slot.status == "skipped"),
    )


def _modes(state: BatchState) -> dict[str, str]:
    return {name: arm.mode for name, arm in state.arms.items()}


def _cell(cell: Cell) -> str | list[list[str]]:
    if cell.excluded:
        return cell.excluded.reason
    return [[_status(slot) for slot in cell.slots if slot.extra == extra] for extra in (False, True)]


def _status(slot: Slot) -> str:
    outcome = slot.counted.outcome if slot.status == "indeterminate" and slot.counted else None
    return "unknown" if outcome and outcome.stage == "unknown" and outcome.seconds is None else slot.status
