"""Indeterminate runs enter no rate, but a gate is decided only if it would stand whichever way they had gone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

from quorum_engine.analysis.gate_checks import Check, ids, places, runs
from quorum_engine.contracts.sample import Group, Sample

Checker = Callable[[Group, Sequence[Group]], list[Check]]
"""Holds an arm to its limits, given the baseline's arms."""

_BY_VERDICT = ("min_pass_rate", "min_pass_hat_k", "min_score", "min_pass_rate_delta", "min_score_delta")


def lost_runs(group: Group) -> list[Sample]:
    return [sample for sample in group.samples if sample.status == "indeterminate"]


def as_if(group: Group, status: Literal["pass", "fail"]) -> Group:
    """With each indeterminate run given that verdict, and the best or the worst score."""
    score = 100 if status == "pass" else 0
    samples = [
        replace(one, status=status, score=score) if one.status == "indeterminate" else one for one in group.samples
    ]
    return replace(group, samples=samples)


def either_way(checker: Checker, group: Group, baselines: Sequence[Group]) -> Iterator[Check]:
    """The checks, with those blocked that indeterminate runs on either side could have turned."""
    checks, lost = checker(group, baselines), lost_runs(group)
    if not (lost or any(map(lost_runs, baselines))):
        yield from checks
        return
    worst = checker(as_if(group, "fail"), [as_if(one, "pass") for one in baselines])
    best = checker(as_if(group, "pass"), [as_if(one, "fail") for one in baselines])
    for check, low, high in zip(checks, worst, best, strict=True):
        if check.gate in _BY_VERDICT and check.status != "blocked" and low.status != high.status:
            reason = f"{check.reason}, but {doubt(lost)}"
            yield replace(check, status="blocked", reason=reason, runs=ids(lost))
        else:
            yield check


def doubt(lost: Sequence[Sample]) -> str:
    if not lost:
        return "the baseline's indeterminate runs could change that; --max-indeterminate leaves them aside"
    return (
        f"{runs(len(lost))} ended indeterminate ({places(lost)}), which could change that; "
        "use `quorum rerun --indeterminate`, or allow for them with --max-indeterminate"
    )
