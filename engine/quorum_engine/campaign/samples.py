"""A batch's state as the samples that statistics and gates work on."""

from collections.abc import Iterable, Iterator

from quorum_engine.campaign.actions import is_cut_short
from quorum_engine.campaign.state import BatchState, Run, Slot
from quorum_engine.contracts.journal import ArmInfo, Outcome
from quorum_engine.contracts.sample import Group, Race, Sample, Spend, Status
from quorum_engine.contracts.tokens import Tokens

_BEFORE_ANY_ANSWER = ("setup-failed", "pre-check-failed", "excluded", "auth", "rate-limited", "provider-error")
"""A run that ended so and recorded no usage had none."""


def groups_of(state: BatchState) -> list[Group]:
    """One for each arm that was to run something. Extra runs add to its spend and to nothing else."""
    race = Race(state.id, baseline_of(state)) if state.opened.stop_rule == "race" else None
    groups = {name: group_of(arm, race) for name, arm in state.arms.items()}
    for (name, arm), cell in state.cells.items():
        group, scenario = groups[arm], state.scenarios[name]
        if cell.excluded and cell.excluded.reason == "unavailable":
            group.unavailable[name] = cell.excluded.detail
        group.samples += (_sample(slot, state.arms[arm]) for slot in cell.slots if not slot.extra)
        if cell.slots and scenario.tags:
            group.tags[name] = scenario.tags
        if cell.slots and scenario.digest:
            group.digests[name] = tuple(dict.fromkeys(_digests(cell.slots, scenario.digest))) or (scenario.digest,)
    for run in state.runs.values():
        usd, tokens = _usage(run, state.arms[run.ticket.arm])
        known = run.spending.agent_usd or 0, tokens.fresh if tokens else 0
        groups[run.ticket.arm].spend += Spend(*known, int(usd is None), int(not tokens), run.spending.uncounted)
    return [group for group in groups.values() if group.samples or group.unavailable]


def group_of(arm: ArmInfo, race: Race | None = None) -> Group:
    """With no samples yet."""
    return Group(arm.name, arm.mode, arm.agent, arm.credential, arm.plugin, race=race)


def baseline_of(state: BatchState) -> str:
    """The arm that the suite names, else the first that has something to run."""
    running = (name for name, tally in state.arm_tallies.items() if tally.total())
    return state.opened.baseline or next(running, next(iter(state.arms)))


def status_of(slot: Slot) -> Status:
    if slot.status == "pass" or slot.status == "fail":
        return slot.status
    if slot.status == "indeterminate" and not is_cut_short(slot):
        return "indeterminate"
    return "settled" if slot.holdup == "settled" else "unfinished"


def _digests(slots: Iterable[Slot], ran_as: str) -> Iterator[str]:
    """A run that was graded again under a changed scenario took another test than one that was not."""
    for slot in slots:
        if not slot.extra and slot.status in ("pass", "fail") and slot.counted and (outcome := slot.counted.outcome):
            yield ran_as if outcome.regraded_by in (None, ran_as) else f"{ran_as}+{outcome.regraded_by}"


def _sample(slot: Slot, arm: ArmInfo) -> Sample:
    run = slot.counted
    if not (run and (outcome := run.outcome)):
        return Sample(slot.ticket.scenario, status_of(slot), run.id if run else None)
    usd, tokens = _usage(run, arm)
    return Sample(
        slot.ticket.scenario,
        status_of(slot),
        run.id,
        score=outcome.score,
        turns=outcome.turns or 0 if arm.mode == "offline" else outcome.turns,
        changed_files=outcome.changed_files,
        diff_lines=outcome.diff_lines,
        tokens=tokens.fresh if tokens else None,
        cache_read_tokens=tokens.cache_read if tokens else None,
        cost_usd=usd,
        seconds=outcome.agent_seconds or outcome.seconds,
        triage=outcome.triage,
        regraded=True if run.regrades else None,
        judge=outcome.judge,
        uncounted=run.spending.uncounted,
    )


def _usage(run: Run, arm: ArmInfo) -> tuple[float | None, Tokens | None]:
    spending = run.spending
    is_blank = spending.tokens is None and not (spending.agent_usd or spending.unpriced)
    if is_blank and (arm.mode == "offline" or spending.uncounted or _never_answered(run.outcome)):
        return 0.0, Tokens()
    return None if spending.unpriced else spending.agent_usd, spending.tokens


def _never_answered(outcome: Outcome | None) -> bool:
    if outcome and outcome.cause in ("stopped", "budget"):
        return outcome.agent_seconds is None
    return outcome is not None and (outcome.stage == "setup" or outcome.cause in _BEFORE_ANY_ANSWER)
