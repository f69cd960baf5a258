"""Each limit, held against one arm."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from quorum_engine.analysis import estimators as e
from quorum_engine.analysis.comparison import some
from quorum_engine.analysis.stopping import Reach, at_least
from quorum_engine.analysis.summary import default_k
from quorum_engine.contracts.gates import Gates
from quorum_engine.contracts.sample import Group, Sample

Standing = Literal["pass", "fail", "blocked"]
"""`blocked` could not be computed, which is never a pass."""

_PER_RUN: dict[str, tuple[str, Callable[[Sample], float | None]]] = {
    "min_score": ("score", lambda sample: sample.score if sample.is_graded else None),
    "max_turns": ("turns", lambda sample: sample.turns),
    "max_tokens_per_task": ("tokens", lambda sample: sample.tokens),
    "max_changed_files": ("changed files", lambda sample: sample.changed_files),
    "max_diff_lines": ("diff lines", lambda sample: sample.diff_lines),
}
_USAGE = ("max_turns", "max_tokens_per_task")


@dataclass(frozen=True)
class Check:
    arm: str
    gate: str
    """A field of Gates, or `complete`, `verdicts`, `indeterminate` or `high_risk`."""
    status: Standing
    reason: str
    value: float | None = None
    limit: float | None = None
    runs: tuple[str, ...] = ()
    """The ids of those at fault."""


def budget_checks(group: Group, gates: Gates) -> Iterator[Check]:
    if gates.min_pass_rate is not None:
        yield _pass_rate(group, gates.min_pass_rate)
    if gates.min_pass_hat_k is not None:
        yield _pass_hat_k(group, gates.min_pass_hat_k, gates.k or default_k([group]))
    if gates.max_indeterminate is not None:
        yield _unless_partial(group, _indeterminate(group, gates.max_indeterminate))
    for check in per_run_checks(group, gates):
        yield _unless_partial(group, check)
    spend, cut = group.spend, group.spend.uncounted
    if gates.max_total_tokens is not None:
        most = at_most(spend.tokens, cut.tokens if cut else 0)
        yield _total(group, "max_total_tokens", gates.max_total_tokens, spend.tokens, most, spend.unmetered)
    if gates.max_cost_usd is not None:
        most = at_most(spend.usd, cut.usd if cut else 0)
        yield _total(group, "max_cost_usd", gates.max_cost_usd, spend.usd, most, spend.unpriced)


def per_run_checks(group: Group, gates: Gates) -> Iterator[Check]:
    """Over the runs that were made."""
    return (_per_run(group, gate, limit) for gate in _PER_RUN if (limit := getattr(gates, gate)) is not None)


def within(gate: str, value: float, limit: float) -> bool:
    return at_least(value, limit) if gate.startswith("min_") else at_least(limit, value)


def against(gate: str, value: float, limit: float) -> str:
    """Both numbers, with as many decimals as tell them apart."""
    decimals = next((n for n in range(3, 12) if round(value, n) != round(limit, n)), 3)
    shown, bound = number(value, decimals), number(limit, decimals)
    if within(gate, value, limit):
        return f"{shown}, {'at least' if gate.startswith('min_') else 'at most'} {bound}"
    return f"{shown}, {'below' if gate.startswith('min_') else 'above'} the limit of {bound}"


def number(value: float, decimals: int = 3) -> str:
    return f"{value:z#,.{decimals}f}".rstrip("0").rstrip(".")


def runs(count: int) -> str:
    return f"{count:,} run{'' if count == 1 else 's'}"


def places(samples: Sequence[Sample]) -> str:
    return some(list(dict.fromkeys(sample.scenario for sample in samples)))


def ids(samples: Sequence[Sample]) -> tuple[str, ...]:
    return tuple(sample.run_id for sample in samples if sample.run_id)


def shortfall(group: Group) -> str | None:
    """Why the arm's runs are not all that were planned, if they are not."""
    if any(sample.status == "unfinished" for sample in group.samples):
        return "not every run has finished"
    return "runs were stopped early, and those left out might change it" if group.is_curtailed else None


def at_most(counted: float, more: float | None) -> float:
    return math.inf if more is None else counted + more


def most_tokens(sample: Sample) -> float | None:
    return at_most(sample.tokens or 0, sample.uncounted.tokens) if sample.uncounted else sample.tokens


def _unless_cut(check: Check, most: float) -> Check:
    """Responses that were cut short could break a limit that the counted usage meets, but never mend one."""
    if check.status != "pass" or check.limit is None or most == check.value:
        return check
    reach = "has no known upper bound" if math.isinf(most) else f"could be up to {number(most)}"
    reason = f"{check.reason}; with responses that were cut short, it {reach}"
    return replace(check, status="pass" if within(check.gate, most, check.limit) else "blocked", reason=reason)


def _unless_partial(group: Group, check: Check) -> Check:
    """A broken limit stays broken, but runs that were not made could break one that holds."""
    if check.status == "pass" and (why := shortfall(group)):
        return Check(group.label, check.gate, "blocked", f"{check.reason}, but {why}", check.value, check.limit)
    return check


def _pass_rate(group: Group, limit: float) -> Check:
    gate, scenarios = "min_pass_rate", group.by_scenario()
    reach = Reach({name: len(samples) for name, samples in scenarios.items()})
    for sample in group.samples:
        reach.add(sample.scenario, sample.status)
    if not (bounds := reach.bounds) or not (made := e.count(group.samples)).runs:
        return Check(group.label, gate, "blocked", "there is no pass rate, as no run was graded", limit=limit)
    if (met := reach.meets(limit)) is None:
        reason = f"the pass rate could be from {number(bounds[0])} to {number(bounds[1])}: {shortfall(group)}"
        return Check(group.label, gate, "blocked", reason, limit=limit)
    value = bounds[0] if met else bounds[1]
    verb = "is" if bounds[0] == bounds[1] else f"would at {'worst' if met else 'best'} be"
    reason = f"the pass rate {verb} {against(gate, value, limit)} ({made.passes:,} of {runs(made.runs)} passed)"
    return Check(group.label, gate, "pass" if met else "fail", reason, value, limit)


def _pass_hat_k(group: Group, limit: float, k: int) -> Check:
    gate = "min_pass_hat_k"
    chances = {name: e.pass_hat_k(e.count(samples), k) for name, samples in group.by_scenario().items()}
    short, value = [name for name, chance in chances.items() if chance is None], e.mean(chances.values())
    if (why := shortfall(group)) or short or value is None:
        why = why or (f"fewer than {runs(k)} were graded of {some(short)}" if short else "no run was graded")
        return Check(group.label, gate, "blocked", f"pass^{k} cannot be computed: {why}", limit=limit)
    status: Standing = "pass" if within(gate, value, limit) else "fail"
    return Check(group.label, gate, status, f"pass^{k} is {against(gate, value, limit)}", value, limit)


def _indeterminate(group: Group, limit: float) -> Check:
    gate, lost = "max_indeterminate", [sample for sample in group.samples if sample.status == "indeterminate"]
    what, value = ("share", len(lost) / (len(group.samples) or 1)) if 0 < limit < 1 else ("number", len(lost))
    reason = f"the {what} of indeterminate runs is {against(gate, value, limit)}"
    if within(gate, value, limit):
        return Check(group.label, gate, "pass", reason, value, limit)
    return Check(group.label, gate, "fail", f"{reason} ({places(lost)})", value, limit, ids(lost))


def _per_run(group: Group, gate: str, limit: float) -> Check:
    what, read = _PER_RUN[gate]
    known = [(value, sample) for sample in group.samples if (value := read(sample)) is not None]
    known.sort(key=lambda pair: pair[0], reverse=gate.startswith("max_"))
    worst = known[0][0] if known else None
    if worst is not None and (over := [sample for value, sample in known if not within(gate, value, limit)]):
        reason = f"{what} in the worst run: {against(gate, worst, limit)} ({runs(len(over))}: {places(over)})"
        return Check(group.label, gate, "fail", reason, worst, limit, ids(over))
    if unknown := [sample for sample in group.samples if sample.is_graded and read(sample) is None]:
        reason = f"{what} unknown for {runs(len(unknown))} ({places(unknown)})"
        return Check(group.label, gate, "fail" if gate in _USAGE else "blocked", reason, None, limit, ids(unknown))
    if worst is None:
        return Check(group.label, gate, "blocked", f"{what} unknown, as no run was graded", limit=limit)
    check = Check(group.label, gate, "pass", f"{what} in the worst run: {against(gate, worst, limit)}", worst, limit)
    if gate != "max_tokens_per_task":
        return check
    return _unless_cut(check, max([worst, *(most_tokens(one) or 0 for one in group.samples if one.is_graded)]))


def _total(group: Group, gate: str, limit: float, known: float, most: float, unknown: int) -> Check:
    what = "cost in dollars" if gate == "max_cost_usd" else "tokens"
    if unknown and within(gate, known, limit):
        under_way = any(sample.status == "unfinished" for sample in group.samples)
        reason = f"{what} unknown for {runs(unknown)}, so the total cannot be held to {number(limit, 6)}"
        return Check(group.label, gate, "blocked" if under_way else "fail", reason, limit=limit)
    status: Standing = "pass" if within(gate, known, limit) else "fail"
    reason = f"{what} over every attempt: {against(gate, known, limit)}"
    return _unless_partial(group, _unless_cut(Check(group.label, gate, status, reason, known, limit), most))
