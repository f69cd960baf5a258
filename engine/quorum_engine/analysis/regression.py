"""An arm held against its earlier results."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from quorum_engine.analysis import estimators as e
from quorum_engine.analysis.compare import change, changed_scenarios, compare
from quorum_engine.analysis.comparison import ONE_JUDGE, Change, chance, some
from quorum_engine.analysis.gate_checks import Check, against, most_tokens, number, runs, shortfall, within
from quorum_engine.analysis.judges import contrast, differently_judged, judged_on_one_side, judges
from quorum_engine.contracts.gates import Gates
from quorum_engine.contracts.sample import Group, Sample

_COVERAGE = "baseline_results"
_MEASURES: dict[str, tuple[str, Callable[[Sample], float | None]]] = {
    "min_pass_rate_delta": ("pass rate", lambda sample: sample.status == "pass"),
    "min_score_delta": ("score", lambda sample: sample.score),
    "max_token_regression_ratio": ("tokens", lambda sample: sample.tokens),
    "max_speed_regression_ratio": ("seconds", lambda sample: sample.seconds),
}


def counterpart(group: Group, baselines: Sequence[Group]) -> Group | None:
    """The earlier arm of the same name; else the only one, if it is the same agent or either is from a runs file."""
    named = [one for one in baselines if one.name == group.name]
    if not named and len(baselines) == 1:
        named = [one for one in baselines if one.agent == group.agent or "imported" in (one.mode, group.mode)]
    return next((one for one in named if group.is_comparable_with(one)), None)


def no_counterpart(group: Group, baselines: Sequence[Group]) -> str:
    return f"the baseline has no results of {group.label}, only of {some([one.label for one in baselines])}"


def missing_scenarios(group: Group, before: Group) -> str | None:
    ours, theirs = group.by_scenario().keys(), before.by_scenario().keys()
    if dropped := theirs - ours - group.unavailable.keys():
        return f"missing that the baseline has: {some(sorted(dropped))}"
    return f"missing from the baseline: {some(sorted(ours - theirs))}" if ours - theirs else None


def baseline_checks(group: Group, gates: Gates, baselines: Sequence[Group]) -> Iterator[Check]:
    if not (before := counterpart(group, baselines)):
        yield Check(group.label, _COVERAGE, "fail", no_counterpart(group, baselines))
        return
    yield _coverage(group, before)
    for gate in _MEASURES:
        if (limit := getattr(gates, gate)) is not None:
            check = _drift(group, before, gate, limit)
            yield _with_test(check, group, before) if gate == "min_pass_rate_delta" else check


def _coverage(group: Group, before: Group) -> Check:
    if missing := missing_scenarios(group, before):
        return Check(group.label, _COVERAGE, "fail", f"scenarios are {missing}")
    ours, theirs = group.by_scenario(), before.by_scenario()
    if ungraded := ours.keys() - (e.counts(ours).keys() & e.counts(theirs).keys()):
        return Check(group.label, _COVERAGE, "blocked", f"no graded run on one side: {some(sorted(ungraded))}")
    changed = changed_scenarios(before, group)
    note = f"; changed since: {some(changed)}" if changed else ""
    if unsure := judged_on_one_side(before, group):
        note += f"; a judge is on record for one side only: {some(unsure)}"
    return Check(group.label, _COVERAGE, "pass", f"the baseline, {before.label}, has the same scenarios{note}")


def _drift(group: Group, before: Group, gate: str, limit: float) -> Check:
    what, read = _MEASURES[gate]
    if why := shortfall(group) or ((gap := shortfall(before)) and f"in the baseline, {gap}"):
        return Check(group.label, gate, "blocked", f"{what} cannot be compared: {why}", limit=limit)
    if gate == "min_pass_rate_delta" and differently_judged(before, group):
        why = f"its judge and the baseline's differ ({contrast(judges(group.samples), judges(before.samples))})"
        return Check(group.label, gate, "blocked", f"{what} cannot be compared: {why}; {ONE_JUDGE}", limit=limit)
    if unknown := sum(one.is_graded and read(one) is None for one in (*group.samples, *before.samples)):
        reason = f"{what} unknown for {runs(unknown)}, here or in the baseline"
        return Check(group.label, gate, "fail" if what == "tokens" else "blocked", reason, limit=limit)
    if not (moved := change(before.by_scenario(), group.by_scenario(), read)):
        return Check(group.label, gate, "blocked", f"{what} cannot be compared: no graded run in common", limit=limit)
    decimals = 0 if min(moved.a, moved.b) >= 1000 else 3
    went = f"{what} went from {number(moved.a, decimals)} to {number(moved.b, decimals)}"
    kind, value = ("ratio", moved.ratio) if gate.endswith("ratio") else ("change", moved.difference)
    if value is None:
        return Check(group.label, gate, "fail", f"{went}, which is beyond any ratio", limit=limit)
    reason = f"{went}: a {kind} of {against(gate, value, limit)}"
    if what == "tokens" and _is_open(moved, change(before.by_scenario(), group.by_scenario(), most_tokens), limit):
        reason = f"{reason}, but responses that were cut short could change that"
        return Check(group.label, gate, "blocked", reason, value, limit)
    return Check(group.label, gate, "pass" if within(gate, value, limit) else "fail", reason, value, limit)


def _is_open(least: Change, most: Change | None, limit: float) -> bool:
    """Whether the ratio could lie on either side of the limit."""
    return most is not None and within("max_", least.b, limit * most.a) and not within("max_", most.b, limit * least.a)


def _with_test(check: Check, group: Group, before: Group) -> Check:
    """An unchanged agent often fails a raw difference, so the reader is told what chance alone would do."""
    found = compare(before, group)
    if check.value is None or found.p_value is None:
        return check
    meaning = "within chance" if found.decision == "undecided" else f"really {found.decision}"
    return replace(check, reason=f"{check.reason} ({meaning}: exact test, {chance(found.p_value)})")
